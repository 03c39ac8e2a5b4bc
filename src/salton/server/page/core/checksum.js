// Tells texts apart, as the server does. A section's id passes to another when its file changes.

const POLYNOMIAL = 0xedb88320;

/** A CRC-32, since browsers keep their own digests from pages that are served over plain HTTP. */
export function checksumOf({ title, text }) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(`${title}\n${text}`)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
  }
  return ~crc >>> 0;
}
