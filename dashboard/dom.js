// Pages are described as plain trees, and the document is patched to match, so that focus, scrolling
// and selection outlive an update. Strings only ever become text nodes and attribute values.

// h("a.chip.ready", {href}, "text", child, [more]). The attributes are optional. Of them, `key` keeps
// an element's identity among its siblings, `on…` are handlers, and `vars` are CSS variables.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const hasAttributes = rest[0]?.constructor === Object && !rest[0].tag;
  const attributes = hasAttributes ? rest.shift() : {};
  if (classes.length) attributes.class = classes.join(" ");
  const children = rest.flat(Infinity).filter((child) => child || child === 0);
  return { tag, attributes, children };
}

function setAttribute(element, name, value, before) {
  if (name === "vars") {
    for (const variable in before)
      if (!(variable in (value ?? {}))) element.style.removeProperty(`--${variable}`);
    for (const variable in value) element.style.setProperty(`--${variable}`, value[variable]);
  } else if (name.startsWith("on")) {
    element[name] = value;
  } else if (name === "value") {
    if (element.value !== value) element.value = value;
  } else if (value === false || value == null) {
    element.removeAttribute(name);
  } else if (name !== "key") {
    element.setAttribute(name, value === true ? "" : value);
  }
}

function patchElement(element, wanted) {
  const before = element.drawn?.attributes ?? {};
  for (const name in before) {
    if (!(name in wanted.attributes)) setAttribute(element, name, null, before[name]);
  }
  for (const [name, value] of Object.entries(wanted.attributes)) {
    if (value !== before[name]) setAttribute(element, name, value, before[name]);
  }
  element.drawn = { tag: wanted.tag, attributes: wanted.attributes };
  patch(element, wanted.children);
  return element;
}

const create = (child) =>
  child.tag ? patchElement(document.createElement(child.tag), child) : String(child);

// Children with a key are matched by it, and the others by their order among those of their tag.
function identities(children) {
  const counts = {};
  return children.map((child) => {
    const tag = child?.tag ?? "#text";
    const key = child?.attributes?.key;
    return key ? `${tag} ${key}` : `${tag}:${(counts[tag] = (counts[tag] ?? 0) + 1)}`;
  });
}

export function patch(parent, children) {
  if (!parent.firstChild) {
    for (const child of children) parent.append(create(child));
    return;
  }
  const present = [...parent.childNodes];
  const wanted = identities(children);
  const kept = new Set(wanted);
  const reusable = new Map();
  identities(present.map((node) => node.drawn)).forEach((identity, i) => {
    if (kept.has(identity) && !reusable.has(identity)) reusable.set(identity, present[i]);
    else present[i].remove();
  });
  let next = parent.firstChild;
  children.forEach((child, i) => {
    const node =
      reusable.get(wanted[i]) ?? (child.tag ? document.createElement(child.tag) : new Text());
    reusable.delete(wanted[i]);
    if (child.tag) patchElement(node, child);
    else if (node.data !== String(child)) node.data = child;
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  });
}
