// Small pieces of the page. Reviewers' words only ever become text nodes.

const SIDES = [
  { name: "complaints", title: "What to fix", one: "Complaint", having: "with a complaint" },
  { name: "requests", title: "What they ask for", one: "Request", having: "with a request" },
  { name: "praise", title: "What they like", one: "Praise", having: "with praise" },
  { name: "neutral", one: "Neutral remark", having: "with a neutral remark" },
];
const FILTERS = ["rating", "from", "to", "product", "language"];
const ENOUGH = 20;

let state = {};

// h("a.pill.up", {href}, "text", node, [more]). Absent attributes and children are passed over.
function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const drawn = ["svg", "path", "circle"].includes(tag);
  const node = drawn
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.setAttribute("class", classes.filter(Boolean).join(" "));
  const isPresent = (value) => value !== null && value !== undefined && value !== false;
  for (const [key, value] of Object.entries(children[0]?.constructor === Object ? children.shift() : {})) {
    if (key.startsWith("on")) node[key] = value;
    else if (isPresent(value)) node.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) if (isPresent(child)) node.append(child);
  return node;
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const signed = (value, digits) =>
  `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`.replace(/^.(?=0\.0+$)/, "");
const words = (text) => h("bdi", text);
const outOf = () => `of ${data.scale[1]}`;
const lowLabel = () => (data.low > data.scale[0] ? `${data.scale[0]}–${data.low}` : String(data.low));
const bandLabel = (start) =>
  data.step > 1 && start < data.scale[1] ? `${start}–${start + data.step - 1}` : `${start}`;

// With a decimal under 10% or if `fine`, and never 0% or 100% unless it is so.
function percent(value, fine = false) {
  if (value > 0 && value < 0.001) return "<0.1%";
  if (value >= (fine ? 0.9995 : 0.995) && value < 1) return fine ? ">99.9%" : ">99%";
  return `${(100 * value).toFixed(value > 0 && value < (fine ? 1 : 0.0995) ? 1 : 0)}%`;
}

// Without case or accents.
function fold(text) {
  if (/^[\0-\x7f]*$/.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replaceAll("’", "'")
    .toLowerCase()
    .replaceAll("ς", "σ");
}

const intervalText = (share) =>
  interval(share)
    .map((end) => percent(end))
    .join("–")
    .replace("%", "");

function languageName(code) {
  if (code === "none") return "Not told";
  return /^[a-z]{2,3}$/.test(code) ? new Intl.DisplayNames("en", { type: "language" }).of(code) : code;
}

// The address of another view, under the present filters.
function address(changes) {
  const kept = Object.fromEntries(FILTERS.map((name) => [name, state[name]]));
  return `#${new URLSearchParams(Object.entries({ ...kept, ...changes }).filter(([, value]) => value))}`;
}

const reviewsAt = (show, changes = {}) => address({ view: "reviews", show, ...changes });
const opening = (show, content, changes) => h("a.opens", { href: reviewsAt(show, changes) }, content);
const during = ([first, last]) => ({ from: isoDay(first), to: isoDay(last) });

// Those of an issue's examples that add most to its name, in quotation marks.
function otherWords(issue, most) {
  const stems = (phrase) =>
    fold(phrase)
      .match(/\p{Script=Han}|[\p{L}']{4,}/gu)
      ?.map((word) => word.slice(0, 4)) ?? [];
  const seen = new Set(stems(issue.name));
  const news = (phrase) => Math.min(2, stems(phrase).filter((stem) => !seen.has(stem)).length);
  const chosen = [];
  while (chosen.length < most && issue.examples.some(news)) {
    chosen.push(issue.examples.reduce((best, phrase) => (news(phrase) > news(best) ? phrase : best)));
    for (const stem of stems(chosen.at(-1))) seen.add(stem);
  }
  return chosen.map((phrase, at) => [at > 0 && " · ", h("q", { title: phrase }, words(phrase))]);
}

function card(name, title, note, ...content) {
  return h(`section.card.${name}`, h("header", h("h2", title), note && h("p.quiet", note)), content);
}

// A table whose `columns` are [class, heading], and which grows by `step` rows at a time.
function table(columns, items, cells, step = 50) {
  const shown = columns.filter(Boolean);
  const line = (item, at) => {
    const own = cells(item, at);
    return h(
      "tr",
      shown.map(([name]) =>
        name === "name" ? h("th.name", { scope: "row" }, own.name) : h(`td.${name}`, own[name]),
      ),
    );
  };
  const head = shown.map(([name, title, hint]) => h(`th.${name}`, { scope: "col", title: hint }, title));
  const body = h("tbody");
  return [h("table", h("thead", h("tr", head)), body), paged(body, items, line, step)];
}

// Fills `parent` with the first items, and gives the button that adds more.
function paged(parent, items, draw, step) {
  const button = h("button.more", { type: "button" });
  const extend = () => {
    const done = parent.children.length;
    const added = items.slice(done, done + step).map((item, at) => draw(item, done + at));
    parent.append(...added);
    button.textContent = `Show more (${number(items.length - parent.children.length)} left)`;
    button.hidden = parent.children.length === items.length;
    button.dataset.printed = `And ${number(items.length - parent.children.length)} more.`;
    return added[0];
  };
  button.onclick = () => extend().querySelector("a")?.focus({ preventScroll: true });
  extend();
  return button;
}

// The full width of a set of bars. The wide interval of a tiny group may run over it.
function widthFor(shares) {
  return (
    shares.reduce((most, share) => Math.max(most, Math.min(interval(share)[1], 1.6 * rate(share))), 0) || 1
  );
}

const part = (value, whole) => `${Math.max(0, Math.min(100, (100 * value) / whole)).toFixed(1)}%`;

function bar(share, width, { whisker = true } = {}) {
  const [low, high] = interval(share);
  return h(
    "span.track",
    { title: `95% interval: ${intervalText(share)}` },
    h("i", { style: `width:${part(rate(share), width)}` }),
    whisker && h("u", { style: `left:${part(low, width)};right:${part(width - high, width)}` }),
  );
}

// A period with few reviews does not set a chart's scale, as its value may be wild.
function enoughIn(series) {
  const totals = series
    .map((entry) => entry.total)
    .filter(Boolean)
    .sort((a, b) => a - b);
  return Math.min(ENOUGH, totals[totals.length >> 1] / 2);
}

function peakOf(series) {
  const enough = enoughIn(series);
  return Math.max(0, ...series.filter((share) => share.total >= enough).map(rate));
}

// From `floor`, or from just below the values if that is null, up to `ceiling` at least.
function sparkline(series, { value = rate, floor = 0, ceiling = -Infinity } = {}) {
  const enough = enoughIn(series);
  const points = series.map((entry, at) => entry.total >= enough && [at, value(entry)]).filter(Boolean);
  if (points.length < 2) return null;
  const values = points.map(([, own]) => own);
  const [low, high] = [floor ?? Math.min(...values) - 0.2, Math.max(ceiling, ...values)];
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const placed = points.map(([at, own]) => [
    3 + (74 * (at - first)) / (last - first),
    23 - (20 * (own - low)) / (high - low || 1),
  ]);
  const line = `M${placed.map((point) => point.map((own) => own.toFixed(1))).join("L")}`;
  return h(
    "svg.spark",
    { viewBox: "0 0 80 26", "aria-hidden": true },
    h("path.area", { d: `${line}V25H3Z` }),
    h("path", { d: line }),
    h("circle", { cx: placed.at(-1)[0], cy: placed.at(-1)[1], r: 2 }),
  );
}

// A column for each bin, with its interval. Each is a link to its reviews.
function columns({ series, labels, links, since, value, ends, axis, tick, describe, dots }) {
  const enough = enoughIn(series);
  const height = (own) => part(own - axis[0], axis[1] - axis[0]);
  const column = (entry, at) => {
    const look = [entry.total < enough && "thin", at === since && "since"].filter(Boolean).join(".");
    if (!entry.total) return h(`span.${look}`);
    const label = `${labels[at]}: ${describe(entry)}`;
    const [low, high] = ends(entry);
    return h(
      `a.${look}`,
      { href: links[at], title: label, "aria-label": label },
      h("i", { style: `${dots ? "bottom" : "height"}:${height(value(entry))}` }),
      entry.total >= enough && h("u", { style: `bottom:${height(low)};top:calc(100% - ${height(high)})` }),
    );
  };
  const every = labels.length <= 11 && labels.join("").length <= 36;
  const ticks = every ? labels : [labels[0], labels.length > 4 && labels[labels.length >> 1], labels.at(-1)];
  return h(
    `div.chart.${dots ? "dots" : ""}`,
    h(
      "div.y",
      [axis[1], (axis[0] + axis[1]) / 2, axis[0]].map((own) => h("span", tick(own))),
    ),
    h("div.plot", series.map(column)),
    h(
      `div.x.${every ? "every" : ""}`,
      ticks.map((label) => label && h("span", label)),
    ),
  );
}

function shareChart(series, labels, links, since) {
  const highest = peakOf(series) || Math.max(...series.map(rate));
  const top =
    [0.002, 0.004, 0.01, 0.02, 0.04, 0.06, 0.1, 0.16, 0.2, 0.3, 0.4, 0.6, 0.8].find(
      (own) => own >= 1.2 * highest,
    ) ?? 1;
  const tick = (own) => `${Number((100 * own).toFixed(1))}%`;
  const describe = (share) => `${number(share.count)} of ${number(share.total)} (${percent(rate(share))})`;
  return columns({
    series,
    labels,
    links,
    since,
    value: rate,
    ends: interval,
    axis: [0, top],
    tick,
    describe,
  });
}

function meanChart(series, labels, links, since) {
  const ends = (own) =>
    [-Z, Z].map((deviations) => mean(own) + deviations * (Math.sqrt(meanError(own)) || 0));
  const describe = (own) => `${mean(own).toFixed(2)} ${outOf()} in ${counted(own.total, "review")}`;
  return columns({
    series,
    labels,
    links,
    since,
    value: mean,
    ends,
    axis: data.scale,
    tick: String,
    describe,
    dots: true,
  });
}

function periodChart(scope, show, series, change, draw = shareChart) {
  const { labels, bounds } = scope.periods;
  return draw(
    series,
    labels,
    bounds.map((own) => reviewsAt(show, during(own))),
    change?.since,
  );
}

// "3.1% → 8.0% since Jul 2025", where each figure opens its reviews.
function changeText(scope, show, change, format = (share) => percent(rate(share))) {
  const { bounds, labels, first, last } = scope.periods;
  return [
    opening(show, format(change.before), during([first, bounds[change.since - 1][1]])),
    " → ",
    opening(show, format(change.after), during([bounds[change.since][0], last])),
    ` since ${labels[change.since]}`,
  ];
}

function changePill(change, risingIsGood) {
  if (!change) return h("span.pill", "No clear change");
  return h(
    `span.pill.${change.rising === risingIsGood ? "good" : "bad"}`,
    change.rising ? "▲ Rising" : "▼ Falling",
  );
}
