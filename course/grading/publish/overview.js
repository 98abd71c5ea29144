const table = document.querySelector("#students");
const rows = [...table.tBodies[0].rows];
const search = document.querySelector("#search");
const show = document.querySelector("#show");
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const texts = new Map(rows.map((row) => [row, plain(`${row.dataset.also} ${row.textContent}`)]));

function filter() {
  const words = plain(search.value).split(/[\s,]+/);
  for (const row of rows) {
    const isWanted = !show.value || row.dataset.is.split(" ").includes(show.value);
    row.hidden = !(isWanted && words.every((word) => texts.get(row).includes(word)));
  }
  document.querySelector("#shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const key = (row) => row.cells[heading.cellIndex].dataset.sort;
  const compare = heading.classList.contains("number") ? (a, b) => a - b : new Intl.Collator().compare;
  // A student with no figure comes last, whichever way the column is sorted.
  const order = (a, b) => (key(a) && key(b) ? sign * compare(key(a), key(b)) : !key(a) - !key(b));
  const sorted = rows.toSorted(order);
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...sorted);
}

for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
search.addEventListener("input", filter);
show.addEventListener("input", filter);
filter();
