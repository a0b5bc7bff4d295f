// The page is complete without this. It adds one file at a time, the filter, and the arcs beside the source.
"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pane = one(".files");
const shownFile = () => document.getElementById(one("#file").value);

function showFile(id) {
  one("#file").value = id;
  for (const file of all("article")) file.hidden = file.id !== id;
}

// Scrolls one box, where scrollIntoView would move the page too.
function scrollBox(box, target, part) {
  box.scrollTop += target.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight * part;
}

function select(card) {
  for (const old of all("[aria-current]")) old.removeAttribute("aria-current");
  for (const old of all(".inside")) old.classList.remove("inside");
  for (const part of [card, ...all(`a[href="#${card.id}"]`)]) part.setAttribute("aria-current", "true");
  for (let line = +card.dataset.first; line <= +card.dataset.last; line++) {
    document.getElementById(`${card.closest("article").id}-${line}`)?.classList.add("inside");
  }
  const entry = one(".list [aria-current]"), list = one(".list");
  if (entry.offsetTop < list.scrollTop || entry.offsetTop + entry.offsetHeight > list.scrollTop + list.clientHeight) scrollBox(list, entry, 0.4);
}

// Shows a loop or a line, and reports whether the anchor was one.
function reveal(anchor) {
  const target = document.getElementById(anchor.slice(1)), file = target?.closest("article");
  if (!file) return false;
  showFile(file.id);
  one(".sought")?.classList.remove("sought");
  target.closest("details")?.setAttribute("open", "");
  if (target.matches(".card")) select(target);
  else target.classList.add("sought");
  scrollBox(pane, target, 0.15);
  drawArcs();
  return true;
}

function shape(parent, name, attributes) {
  const element = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

// Joins the two lines of each dependency that an open card shows.
function drawArcs() {
  const file = shownFile();
  if (!file) return;
  for (const old of all(".cited")) old.classList.remove("cited");
  const canvas = file.querySelector(".arcs"), origin = file.getBoundingClientRect().top, arcs = new Map();
  for (const card of all(".card[open]", file)) {
    const current = card.hasAttribute("aria-current");
    for (const { dataset } of all(":scope > .obstacle .dependency, .more[open] .dependency", card)) {
      const ends = [dataset.from, dataset.to].map((id) => document.getElementById(id)), key = `${dataset.from} ${dataset.to}`;
      if (!ends.every((end) => file.contains(end)) || arcs.get(key)?.current) continue;
      const [from, to] = ends.map((end) => end.getBoundingClientRect().top - origin + 10), apart = from === to ? 5 : 0;
      arcs.set(key, { from: from - apart, to: to + apart, current, ends });
    }
  }
  canvas.replaceChildren();
  const tip = canvas.clientWidth - 48, placed = [];
  for (const arc of [...arcs.values()].sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    const top = Math.min(arc.from, arc.to), bottom = Math.max(arc.from, arc.to);
    const lane = Math.max(-1, ...placed.filter((other) => other.top <= bottom && other.bottom >= top).map((other) => other.lane)) + 1;
    placed.push({ top, bottom, lane });
    const x = Math.max(2, tip - 18 - 6 * lane), bend = Math.sign(arc.to - arc.from) * Math.min(8, (bottom - top) / 2);
    const group = shape(canvas, "g", { class: arc.current ? "current" : "" });
    shape(group, "path", { d: `M${tip - 3} ${arc.from}H${x + 8}Q${x} ${arc.from} ${x} ${arc.from + bend}V${arc.to - bend}Q${x} ${arc.to} ${x + 8} ${arc.to}H${tip - 6}` });
    shape(group, "circle", { cx: tip - 3, cy: arc.from, r: 2.5 });
    shape(group, "polygon", { points: `${tip + 1},${arc.to} ${tip - 7},${arc.to - 4} ${tip - 7},${arc.to + 4}` });
    for (const end of arc.ends) end.classList.add("cited");
  }
}

function filter() {
  const words = one("#search").value.toLowerCase().split(/\s+/), verdict = one("#verdict").value, entries = all(".list a");
  for (const entry of entries) {
    entry.hidden = (verdict !== "" && entry.className !== verdict) || !words.every((word) => entry.title.toLowerCase().includes(word));
  }
  one("#none").hidden = entries.some((entry) => !entry.hidden);
}

function follow(anchor) {
  if (reveal(anchor)) one("#loops").scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a")?.hash ?? "", card = event.target.closest(".card");
  if (/^#(loop|file)-/.test(anchor) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    if (anchor !== location.hash) history.pushState(null, "", anchor);
    follow(anchor);
  } else if (card) {
    select(card);
    drawArcs();
  }
});
addEventListener("popstate", () => follow(location.hash));
addEventListener("resize", drawArcs);
pane.addEventListener("toggle", () => {
  // Each card that starts open fires this once.
  cancelAnimationFrame(pane.redraw);
  pane.redraw = requestAnimationFrame(drawArcs);
}, true);
one("#search").addEventListener("input", filter);
one("#verdict").addEventListener("change", filter);
one("#file").addEventListener("change", (event) => {
  showFile(event.target.value);
  pane.scrollTop = 0;
  drawArcs();
});
one("#theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});

document.body.classList.add("scripted");
for (const control of all(".bar, #theme")) control.hidden = false;
reveal(one(".list a")?.hash ?? "#");
follow(location.hash);
