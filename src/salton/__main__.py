from salton.cli import main

main()
