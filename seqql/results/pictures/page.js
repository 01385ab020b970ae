"use strict";
const { pageRows, columns } = JSON.parse(document.getElementById("data").textContent);
const [filter, count, more] = ["filter", "count", "more"].map((id) => document.getElementById(id));
const headers = [...document.querySelectorAll("th")];
const order = [...columns[0].texts.keys()];
const collator = new Intl.Collator(undefined, { numeric: true });
let shown = pageRows;

const alignment = (column) => (column.numbers ? "right" : "left");

function render() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (row, word) => columns.some((column) => column.texts[row].toLowerCase().includes(word));
  const kept = order.filter((row) => words.every((word) => holds(row, word)));
  const body = document.createElement("tbody");
  for (const row of kept.slice(0, shown)) {
    const line = body.insertRow();
    for (const column of columns) {
      const cell = line.insertCell();
      cell.textContent = column.texts[row];
      cell.style.textAlign = alignment(column);
    }
  }
  document.querySelector("tbody").replaceWith(body);
  const hidden = Math.max(0, kept.length - shown);
  const among = words.length ? `${kept.length.toLocaleString()} of ` : "";
  const rows = `${order.length.toLocaleString()} ${order.length === 1 ? "row" : "rows"}`;
  count.textContent = among + rows + (hidden ? `, ${hidden.toLocaleString()} not shown` : "");
  more.hidden = !hidden;
}

// Numbers start with the largest and text with the first. Empty numbers go last either way.
function sortBy(header, { texts, numbers }) {
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : Boolean(numbers);
  const sign = descending ? -1 : 1;
  const byNumber = (a, b) => (numbers[a] === null) - (numbers[b] === null) || sign * (numbers[a] - numbers[b]);
  order.sort(numbers ? byNumber : (a, b) => sign * collator.compare(texts[a], texts[b]));
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  render();
}

headers.forEach((header, index) => {
  const button = document.createElement("button");
  button.textContent = header.textContent;
  header.replaceChildren(button);
  header.style.textAlign = alignment(columns[index]);
  header.addEventListener("click", () => sortBy(header, columns[index]));
});
filter.hidden = false;
filter.addEventListener("input", () => {
  shown = pageRows;
  render();
});
more.addEventListener("click", () => {
  shown *= 2;
  render();
});
render();
