// Building the page. Strings only ever become text nodes, so no document can inject markup.

export const byId = (id) => document.getElementById(id);

const isShown = (value) => value !== null && value !== undefined && value !== false;

/** As in `el("a.title", { href }, "text")`. Null and false attributes or children are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy refuses style attributes.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(isShown));
  return element;
}

/** Replaces the children. Focus passes to the new element with the same `data-name`. */
export function fill(parent, ...children) {
  const name = parent.contains(document.activeElement) && document.activeElement.dataset.name;
  parent.replaceChildren(...children.flat(Infinity).filter(isShown));
  if (!name) return;
  const named = [...parent.querySelectorAll("[data-name]")];
  named.find((each) => each.dataset.name === name)?.focus({ preventScroll: true });
}

/** For screen readers. */
export function announce(text) {
  byId("announcer").textContent = text;
}
