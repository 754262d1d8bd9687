"use strict";
/* Aids for a page that reads whole without them. Text from the page never becomes markup. */
{
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const arrows = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

/* Links to the sections of a long page, below its answer. */
function addContents() {
  const sections = all("section[id]");
  if (sections.length < 8)
    return;
  const links = make("nav", {ariaLabel: "Sections"});
  for (const section of sections.slice(1))
    links.append(make("a", {href: "#" + section.id, textContent: section.firstElementChild.textContent}));
  sections[0].after(links);
}

/* Shows the <title> of a chart's mark that is chosen by mouse, touch or keyboard. */
function addReadout(figure) {
  const area = figure.querySelector(".plot, .rows"), readout = make("output", {ariaLive: "polite"});
  const marks = all(":not(path) > title", figure).map((title) => title.parentNode);
  if (!marks.length)
    return;
  let chosen = null;
  const choose = (mark) => {
    chosen?.classList.remove("chosen");
    chosen = mark;
    readout.textContent = mark ? mark.querySelector("title").textContent : "";
    if (!mark)
      return;
    mark.classList.add("chosen");
    const box = mark.getBoundingClientRect(), whole = area.getBoundingClientRect();
    readout.className = box.left + box.right > whole.left + whole.right ? "left" : "";
    readout.style.top = (box.height > whole.height / 2 ? box.top : box.bottom + 4) - whole.top + "px";
  };
  const least = (cost) => marks.map((mark) => [cost(mark.getBoundingClientRect()), mark])
    .reduce((best, next) => next[0] < best[0] ? next : best, [Infinity, chosen])[1];
  area.onpointerdown = area.onpointermove = ({clientX: x, clientY: y}) => choose(least((box) =>
    Math.hypot(Math.max(box.left - x, x - box.right, 0), Math.max(box.top - y, y - box.bottom, 0))));
  area.onpointerleave = (event) => event.pointerType == "mouse" && choose(null);
  area.onfocus = () => choose(chosen || marks[0]);
  area.onblur = () => choose(null);
  area.onkeydown = (event) => {
    const [across, down] = arrows[event.key] || [], from = chosen?.getBoundingClientRect();
    if (event.key == "Escape")
      choose(null);
    else if (event.key == "Home" || event.key == "End")
      choose(marks.at(event.key == "Home" ? 0 : -1));
    else if (down && from && figure.matches(".heat"))
      choose(least((box) => (box.top - from.top) * down > 1 ?
        Math.abs(box.top - from.top) + 2 * Math.abs(box.left - from.left) : Infinity));
    else if (across || down)
      choose(marks[marks.indexOf(chosen) + across + down] || chosen);
    else
      return;
    event.preventDefault();
  };
  Object.assign(area, {tabIndex: 0, role: "application", ariaLabel:
    figure.firstElementChild.textContent + ". The arrow keys go through its values."});
  area.append(readout);
}

/* Makes a flame graph one stop for the tab key, and lets the arrow keys walk it. */
function addFlameKeys(flame) {
  for (const frame of all("div", flame).slice(1))
    frame.tabIndex = -1;
  flame.onkeydown = (event) => {
    const frame = event.target, next = {
      ArrowLeft: frame.previousElementSibling, ArrowRight: frame.nextElementSibling,
      ArrowUp: frame.parentNode, ArrowDown: frame.children[1], Escape: flame.firstElementChild};
    if (!(event.key in next))
      return;
    next[event.key]?.focus();
    event.preventDefault();
  };
}

/* The value of a cell such as "12.3 kJ", ">1,024" or "58.8 min"; NaN for any other. */
function valueOf(text) {
  const [, digits, unit] = /^[<>~≥ ]*(-?[\d,.]+(?:e[-+]\d+)?)%? ?([a-zµ/]*)$/i.exec(text) || [];
  const power = unit?.length > 1 && unit != "min" ? "nµm kMGTPE".indexOf(unit[0]) : -1;
  return parseFloat(digits?.replaceAll(",", "")) *
    (unit == "min" ? 60 : unit == "h" ? 3600 : power < 0 ? 1 : 1000 ** (power - 3));
}

/* CELL has a list such as "0-3,8", or the start of one with the whole as a title. */
function hasRank(cell, rank) {
  return (cell.firstElementChild?.title || cell.textContent).trim().split(",").some((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return first <= rank && rank <= last;
  });
}

/* Lets TABLE be sorted, and shows STEP rows at first. Returns a function that filters it. */
function addSorting(table, step) {
  const body = table.tBodies[0], rows = [...body.rows], headings = all("th", table);
  const rankColumn = headings.findIndex((heading) => /^Ranks?$/.test(heading.textContent));
  const count = make("span", {role: "status"}), more = make("button", {textContent: "Show more"});
  const byName = new Intl.Collator("en", {numeric: true}).compare;
  let matches = () => true, shown = step;
  const show = () => {
    const found = rows.filter(matches), number = found.length.toLocaleString("en");
    body.replaceChildren(...found.slice(0, shown));
    more.hidden = found.length <= shown;
    count.textContent = !found.length ? "No row matches." : more.hidden ? "" : `${shown} of ${number} rows. `;
  };
  more.onclick = () => (shown *= 5, show());
  headings.forEach((heading, column) => {
    const sort = () => {
      const keys = new Map(rows.map((row) => {
        const text = row.cells[column].textContent.trim();
        return [row, {text, value: valueOf(text)}];
      }));
      const isAmount = column > 0 && column != rankColumn && [...keys.values()].some((key) => key.value >= 0);
      const rising = heading.ariaSort ? heading.ariaSort == "descending" : !isAmount;
      const order = (a, b) => isNaN(a.value) - isNaN(b.value) ||
        (rising ? 1 : -1) * (a.value - b.value || byName(a.text, b.text));
      rows.sort((a, b) => order(keys.get(a), keys.get(b)));
      for (const other of headings)
        other.ariaSort = other != heading ? null : rising ? "ascending" : "descending";
      show();
    };
    if (heading.textContent && rows.length > 2)
      heading.replaceChildren(make("button", {textContent: heading.textContent, onclick: sort}));
  });
  table.parentNode.after(make("p", {className: "faint"}));
  table.parentNode.nextSibling.append(count, more);
  show();
  return (query) => {
    const rank = rankColumn >= 0 && /^(?:rank *)?(\d[\d,]*)$/.exec(query);
    matches = rank ? (row) => hasRank(row.cells[rankColumn], +rank[1].replaceAll(",", "")) :
      (row) => [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(query));
    shown = step;
    show();
  };
}

/* One field searches all the tables of a lookup. */
function addSearch(lookup) {
  const isLong = all("tbody", lookup).some((body) => body.rows.length > 10);
  const filters = all("table", lookup).map((table) => addSorting(table, +lookup.dataset.rows));
  const field = make("input", {type: "search", placeholder: lookup.dataset.hint, ariaLabel: lookup.dataset.hint});
  field.oninput = () => filters.forEach((filter) => filter(field.value.trim().toLowerCase()));
  for (const details of all("details", lookup))
    details.open = true;
  if (isLong)
    lookup.prepend(field);
}

addContents();
all("figure").forEach(addReadout);
all(".flame").forEach(addFlameKeys);
all(".lookup").forEach(addSearch);
/* The styles print closed sections too, but only in browsers from 2025 on. */
onbeforeprint = () => all("details").forEach((details) => details.open = true);
}
