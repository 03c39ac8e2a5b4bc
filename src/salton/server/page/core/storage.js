// A browser that blocks site data throws at the mere mention of a storage area.

export function recall(area, key) {
  try {
    return window[area].getItem(`salton.${key}`);
  } catch {
    return null;
  }
}

export function remember(area, key, value) {
  try {
    window[area].setItem(`salton.${key}`, value);
  } catch {
    // The value then lasts until the page is reloaded.
  }
}
