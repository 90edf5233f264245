// The address holds the view and the filters, so that Back, reload and a copied link all keep them.

const VIEWS = {
  overview,
  issues: issuesView,
  themes: themesView,
  products: productsView,
  reviews: reviewsView,
};
const byId = (id) => document.getElementById(id);

let scope;
let drawn;
let followedLink = false;

function go(next, { replace = false } = {}) {
  const hash = `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;
  if (replace) location.replace(hash);
  else location.hash = hash;
  draw();
}

function filterTexts() {
  const chosen = (name) => byId(name).selectedOptions[0]?.dataset.text ?? state[name];
  const day = (name) => (Date.parse(state[name]) ? dayLabel(Date.parse(state[name]) / DAY) : state[name]);
  return [
    state.rating && `rated ${chosen("rating")}`,
    state.from && `from ${day("from")}`,
    state.to && `to ${day("to")}`,
    state.product && `${data.productColumn}: ${state.product}`,
    state.language && `language: ${chosen("language")}`,
  ].filter(Boolean);
}

function drawHeader(view) {
  for (const name of [...FILTERS, "q"]) {
    if (byId(name).value !== (state[name] ?? "")) byId(name).value = state[name] ?? "";
    byId(name).classList.toggle("set", Boolean(state[name]));
  }
  for (const tab of byId("tabs").children) {
    tab.href = address({ view: tab.dataset.view === "overview" ? "" : tab.dataset.view });
    tab.setAttribute("aria-current", tab.dataset.view === view ? "page" : "false");
  }
  const [filters, { periods, rows, foreign }] = [filterTexts(), scope];
  const dates = periods && [...new Set([periods.first, periods.last])].map(dayLabel).join(" to ");
  const facts = h(
    "span",
    opening("", h("b", counted(rows.length, "review"))),
    filters.length > 0 && ` of ${number(data.counted)}`,
    dates && ` · ${dates}`,
    foreign.length > 0 && [
      " · ",
      opening(
        "foreign",
        `${counted(foreign.length, "text")} left out for ${foreign.length > 1 ? "their" : "its"} language`,
      ),
    ],
  );
  byId("facts").replaceChildren(facts);
  byId("clear").hidden = byId("applied").hidden = !filters.length;
  byId("applied").textContent = `Filtered: ${filters.join(" · ")}`;
}

function draw() {
  if (drawn === location.hash) return;
  drawn = location.hash;
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const filters = Object.fromEntries(FILTERS.map((name) => [name, state[name] ?? ""]));
  if (JSON.stringify(filters) !== JSON.stringify(scope?.filters)) scope = new Scope(filters);
  const view = Object.hasOwn(VIEWS, state.view) ? state.view : "overview";
  const [main, focused] = [byId("view"), document.activeElement?.id];
  drawHeader(view);
  const empty = !scope.rows.length && state.show !== "foreign";
  const nothing = h(
    "p.card.none",
    data.counted ? "No review passes these filters." : "No review could be counted.",
  );
  main.replaceChildren(...h("div", empty ? nothing : VIEWS[view](scope)).childNodes);
  if (followedLink) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (focused) byId(focused)?.focus({ preventScroll: true });
  followedLink = false;
}

function fillControls() {
  const { reviews } = data;
  const option = (value, text, count) =>
    h("option", { value, "data-text": text }, count ? `${text} (${number(count)})` : text);
  const offer = (name, options) => {
    for (const own of options) byId(name).append(own);
    byId(name).parentNode.hidden = options.length < 2;
  };
  const ratings = () => [
    option("low", `${lowLabel()} ${outOf()}`),
    option("high", `above ${data.low} ${outOf()}`),
    ...data.bands.map((start) => option(start, `${bandLabel(start)} ${outOf()}`)),
  ];
  offer("rating", data.scale ? ratings() : []);
  const names = [...data.products].sort(new Intl.Collator("en", { numeric: true }).compare);
  offer(
    "product",
    names.map((name) => option(name, name)),
  );
  const languages = new Map();
  for (const code of reviews.language.slice(0, data.counted))
    languages.set(code ?? "none", (languages.get(code ?? "none") ?? 0) + 1);
  const multilingual = languages.size - languages.has("none") > 1;
  const commonest = [...languages].sort((a, b) => b[1] - a[1]);
  data.mainLanguage = commonest.find(([code]) => code !== "none")?.[0];
  offer("language", multilingual ? commonest.map(([code]) => option(code, languageName(code))) : []);
  const days = Int32Array.from(reviews.day.filter((day) => day !== null)).sort();
  for (const field of ["from", "to"].map(byId)) {
    field.parentNode.hidden = !days.length;
    if (days.length) Object.assign(field, { min: isoDay(days[0]), max: isoDay(days.at(-1)) });
  }
  byId("tabs").querySelector("[data-view=products]").hidden = data.products.length < 2;
  data.textless = data.texts.text.filter((text) => text === null).length;
  byId("sampled").hidden = !data.textless;
  byId("sampled").textContent =
    `Every number counts all reviews. To stay small, this page holds the text of a random sample: ` +
    `${number(data.texts.text.length - data.textless)} of ${number(data.texts.text.length)}. ` +
    "Reading, search and saving cover that sample.";
}

function listen() {
  for (const name of FILTERS) {
    // A date field reports each digit of a year as it is typed.
    const isTyping = ({ type, value }) => type === "date" && value.startsWith("0");
    byId(name).onchange = ({ target }) => isTyping(target) || go({ ...state, [name]: target.value });
  }
  byId("clear").onclick = () => {
    go({ ...state, ...Object.fromEntries(FILTERS.map((name) => [name, ""])) });
    byId("view").focus({ preventScroll: true });
  };
  let pause;
  const search = () => {
    const q = byId("q").value;
    if (q !== (state.q ?? "")) go({ ...scope.filters, view: "reviews", q }, { replace: Boolean(state.q) });
  };
  byId("q").oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(search, 150);
  };
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    followedLink = true;
    go(Object.fromEntries(new URLSearchParams(link.hash.slice(1))));
    followedLink = false;
  });
  // The first of these comes before the browser restores the scroll position, so that Back returns to it.
  for (const name of ["popstate", "hashchange"]) addEventListener(name, draw);
}

load(byId("data").textContent).then(() => {
  fillControls();
  listen();
  draw();
  document.body.classList.add("ready");
});
