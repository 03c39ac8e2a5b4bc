"""Documents that a careless page would run, mis-mark or mis-filter."""

MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
ODD_FIELD = 'the "shelf" <b>'
ODD_VALUE = "it's' OR '1'='1 <i>"
MARKUP_ID = '<u>a/b?c#d&e"</u>'
FILLER = "Nothing 🦉 happens 𝒳 here. " * 150

DOCUMENTS = [
    {
        "id": MARKUP_ID,
        "title": f"<h1>Kettle</h1> {MARKUP}",
        "text": f"🎉👩‍👩‍👧 A kettle 🫖 boils. {MARKUP} Two kettles &amp; more.",
        ODD_FIELD: ODD_VALUE,
    },
    {"id": "long", "title": "A long story", "text": f"{FILLER}The walrus sings. {FILLER}"},
    {"id": "__proto__", "title": "Descaling", "text": "Vinegar cleans a kettle.", ODD_FIELD: "top"},
    *(
        {
            "id": f"lamp-{number:02}",
            "title": f"Lamp {number}",
            "text": "A lamp" + " with a shade" * number,
            "colour": ("red", "green", "blue")[number % 3],
            "year": 2020 + number % 2,
            "tags": ["light", f"size {number % 4}"],
            "serial": f"S{number}",
            ODD_FIELD: ODD_VALUE if number < 2 else "top",
        }
        for number in range(23)
    ),
]

MANUAL = "# Manual\n\n## Fuses\n\nPull the plug.\nThen swap the cartridge.\n"
