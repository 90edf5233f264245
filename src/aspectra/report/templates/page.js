// Search and filters. They only hide, order and open what is in the page, which reads without them too.
"use strict";

const FIRST_THEMES = 25;
const FIRST_QUOTES = 3;
const PRINTED_THEMES = 5;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();
const textOf = (selector, root) => fold(all(selector, root).map((node) => node.textContent).join("\n"));
const [search, side, group, flagged, rest] = ["search", "side", "group", "flagged", "rest"].map(byId);
let everyTheme = false;

const themes = all(".theme").map((node) => ({
  node,
  name: textOf(".title, .terms span", node),
  tallies: all(".tally", node),
  panels: all(".side", node).map(readPanel),
}));

function readPanel(node) {
  const quotes = all("blockquote", node).map((quote) => ({ node: quote, text: textOf("p", quote) }));
  const panel = { node, quotes, words: textOf(".words", node), more: document.createElement("button") };
  panel.more.type = "button";
  panel.more.addEventListener("click", () => {
    panel.expanded = !panel.expanded;
    update();
  });
  quotes.at(-1)?.node.after(panel.more);
  return panel;
}

function countOf(tally, filter) {
  return Number(filter.group ? tally.dataset.counts.split(" ")[filter.group] : tally.dataset.count);
}

// Shows the quotes that pass the filter, and says whether the panel has a match.
function filterPanel(panel, filter, named) {
  const own = panel.quotes.filter((quote) => !filter.group || quote.node.dataset.group === filter.group);
  const hits = own.filter((quote) => named || quote.text.includes(filter.query));
  const matches = named || hits.length > 0 || (!filter.group && panel.words.includes(filter.query));
  const first = panel.node.dataset.side === "neutral" ? 1 : FIRST_QUOTES;
  const shown = new Set(panel.expanded ? hits : hits.slice(0, first));
  for (const quote of panel.quotes) quote.node.hidden = !shown.has(quote);
  panel.more.hidden = hits.length <= first;
  panel.more.textContent = panel.expanded ? "Fewer quotes" : `More quotes (${hits.length - first})`;
  panel.node.hidden = !matches || (filter.side !== "" && panel.node.dataset.side !== filter.side);
  return !panel.node.hidden;
}

function filterTheme(theme, filter) {
  theme.named = theme.name.includes(filter.query);
  const matches = theme.panels.filter((panel) => filterPanel(panel, filter, theme.named)).length > 0;
  const tallies = theme.tallies.filter((tally) => !filter.side || tally.classList.contains(filter.side));
  const isFlagged = ({ dataset }) => (filter.group ? dataset.flagged.split(" ").includes(filter.group) : dataset.flagged);
  for (const tally of theme.tallies) {
    tally.querySelector("b").textContent = countOf(tally, filter).toLocaleString("en");
    tally.querySelector(".flags").hidden = filter.group !== "";
  }
  theme.counts = tallies.map((tally) => countOf(tally, filter));
  return matches && (!filter.group || theme.counts.some(Boolean)) && (!filter.flagged || tallies.some(isFlagged));
}

function update() {
  const filter = { query: fold(search.value.trim()), side: side.value, group: group?.value ?? "", flagged: flagged?.checked };
  const passing = themes.filter((theme) => filterTheme(theme, filter));
  passing.sort((a, b) => b.named - a.named || b.counts[0] - a.counts[0] || b.counts.at(-1) - a.counts.at(-1));
  const shown = new Set(passing.filter((theme, at) => everyTheme || at < FIRST_THEMES || theme.node.open));
  for (const theme of themes) theme.node.hidden = !shown.has(theme);
  const nodes = [...shown].map((theme) => theme.node);
  if (all(".theme:not([hidden])").some((node, at) => node !== nodes[at])) byId("list").append(...nodes);
  rest.hidden = shown.size === passing.length;
  rest.textContent = `Show all ${passing.length} themes`;

  const chosen = filter.group ? group.selectedOptions[0].dataset : null;
  for (const node of all(".rankings")) node.hidden = node.dataset.group !== filter.group;
  byId("scope").textContent = chosen ? ` about ${chosen.name} (${Number(chosen.size).toLocaleString("en")})` : "";
  byId("headlines")?.toggleAttribute("hidden", chosen !== null);
  const note = chosen ? `. These counts and the quotes are for ${chosen.name}; the rest of a theme covers all reviews.` : "";
  byId("found").textContent = `${passing.length} of ${themes.length} themes${note}`;
}

// Opens the theme that a link names, and lifts the filters if they hide it.
function reveal(hash) {
  const node = byId(hash.slice(1));
  if (!node?.matches(".theme")) return;
  node.open = true;
  search.value = side.value = "";
  if (flagged) flagged.checked = false;
  update();
  node.scrollIntoView();
}

for (const control of [search, side, group, flagged]) control?.addEventListener("input", update);
rest.addEventListener("click", () => {
  everyTheme = true;
  update();
});
byId("find").addEventListener("click", (event) => {
  event.preventDefault();
  byId("themes").scrollIntoView();
  search.focus();
});
for (const link of all('a[href^="#theme-"]')) link.addEventListener("click", () => reveal(link.hash));
addEventListener("hashchange", () => reveal(location.hash));

// Paper gets the themes that the reader opened or, if there are none, the first ones.
addEventListener("beforeprint", () => {
  const listed = all(".theme:not([hidden])");
  const opened = listed.some((node) => node.open) ? [] : listed.slice(0, PRINTED_THEMES);
  for (const node of opened) node.open = true;
  addEventListener("afterprint", () => opened.forEach((node) => (node.open = false)), { once: true });
});

for (const node of all(".controls")) node.hidden = false;
update();
reveal(location.hash);
