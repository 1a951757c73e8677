// Users' words reach the page only as text nodes.
const fold = (word) => word.normalize("NFKC").toLowerCase();
const index = JSON.parse(document.getElementById("index").textContent);
const [search, found] = ["search", "found"].map((id) => document.getElementById(id));

function linkTo(topic) {
  const details = document.getElementById(`topic-${topic}`);
  const first = [...details.querySelectorAll(".words span")].slice(0, 3);
  const link = document.createElement("a");
  link.href = `#${details.id}`;
  link.textContent = first.map((word) => word.textContent).join(" ");
  link.addEventListener("click", (event) => {
    event.preventDefault();
    details.open = true;
    details.scrollIntoView();
    details.querySelector("summary").focus();
  });
  return link;
}

function rowFor([word, ...places]) {
  const row = document.createElement("li");
  row.append(Object.assign(document.createElement("b"), { textContent: word }), ": ");
  for (let i = 0; i < places.length; i += 2) {
    row.append(i ? "; " : "", `word ${places[i + 1]} of `, linkTo(places[i]));
  }
  return row;
}

search.addEventListener("input", () => {
  const typed = fold(search.value.trim());
  const starting = typed ? index.filter(([word]) => fold(word).startsWith(typed)) : [];
  starting.sort(([a], [b]) => (fold(b) === typed) - (fold(a) === typed));
  found.replaceChildren(...starting.slice(0, 5).map(rowFor));
  if (typed && !starting.length) {
    const textContent = "No word of the vocabulary starts like that.";
    found.append(Object.assign(document.createElement("li"), { textContent }));
  }
});
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    event.preventDefault();
    found.querySelector("a")?.click();
  }
});
