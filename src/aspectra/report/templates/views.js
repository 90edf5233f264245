// The overview, and the views by issue and by theme.

const TOP = 10;
const TOP_ASIDE = 5;

const issueKey = (issue) => `issue:${issue.id}`;
const issueLink = (issue) =>
  h("a.issue", { href: reviewsAt(issueKey(issue)), title: issue.name }, words(issue.name));

// The page's overall measures, each with its surest change or else its two halves.
function measures(scope) {
  const complaining = scope.within(data.sides[COMPLAINTS]);
  const share = (key, title, rows, among) => ({
    key,
    title,
    whole: scope.share(rows, among),
    series: scope.by("period", rows, among),
    format: (own) => percent(rate(own), true),
  });
  const rating = () => ({
    key: "rated",
    title: "Mean rating",
    whole: scope.ratings,
    series: scope.ratingsByPeriod(),
    format: (own) => mean(own).toFixed(2),
    isMean: true,
  });
  const list = scope.rated.length
    ? [rating(), share("low", `Rated ${lowLabel()} ${outOf()}`, scope.low, scope.rated)]
    : [];
  list.push(share(`side:${COMPLAINTS}`, "With a complaint", complaining));
  for (const side of scope.rated.length ? [] : [REQUESTS, PRAISE]) {
    list.push({
      ...share(`side:${side}`, `W${SIDES[side].having.slice(1)}`, scope.within(data.sides[side])),
      side,
    });
  }
  for (const own of list)
    own.trials = own.isMean ? changeTrials(own.series, mean, chanceMeansDiffer) : changeTrials(own.series);
  const passed = beyondNoise(list.flatMap((own) => own.trials));
  for (const own of list) own.change = surestChange(passed.filter((trial) => own.trials.includes(trial)));
  return list;
}

const lookOf = (measure) => (measure.isMean ? "plain" : SIDES[measure.side ?? COMPLAINTS].name);

function tile(scope, measure) {
  const { key, title, whole, series, format, change, trials, isMean } = measure;
  const shown = change ?? trials[0];
  const mark = changePill(change, Boolean(isMean) || measure.side === PRAISE);
  return h(
    `section.card.tile.${lookOf(measure)}`,
    h("header", h("h2", title), shown && mark),
    h(
      "p.figure",
      opening(key, [format(whole), isMean && h("small", ` ${outOf()}`)]),
      isMean ? sparkline(series, { value: mean, floor: null }) : sparkline(series),
    ),
    h(
      "p.quiet",
      shown
        ? changeText(scope, key, shown, format)
        : opening(key, counted(whole.count ?? whole.total, "review")),
    ),
  );
}

function explainedTile(scope) {
  const top = scope
    .findings(COMPLAINTS)
    .slice(0, TOP)
    .map(({ issue }) => issue.id);
  const parts = scope.explanation(top);
  const total = scope.unhappy().length;
  const key = (name) => (name === "unexplained" ? name : `${name}:${top.join("-")}`);
  const noun = data.scale ? "low-rated review" : "complaining review";
  if (!total || !top.length) return null;
  return h(
    "section.card.tile.explained.complaints",
    h("header", h("h2", `Explained by the top ${top.length === 1 ? "issue" : `${top.length} issues`}`)),
    h(
      "p.figure",
      opening(key("top"), percent(parts.top.length / total)),
      h("small", "of ", opening(data.scale ? "low" : `side:${COMPLAINTS}`, counted(total, noun))),
    ),
    h(
      "p.stack",
      { "aria-hidden": true },
      Object.entries(parts).map(([name, rows]) => h(`i.${name}`, { style: `flex:${rows.length}` })),
    ),
    h(
      "p.quiet",
      parts.smaller.length > 0 && [
        opening(key("smaller"), `${number(parts.smaller.length)} by smaller issues`),
        " · ",
      ],
      opening("unexplained", `${number(parts.unexplained.length)} unexplained`),
    ),
  );
}

// Where an issue stands out: a rise that only one product has, or else the product that has most of it.
function productFlag({ issue, change, rise, gap }) {
  const flag = (!change?.rising && rise) || gap;
  if (!flag) return null;
  const product = data.products[flag.product];
  const [after, before] = [flag.after, flag.before].map((share) => percent(rate(share)));
  const title = `${after} of its reviews, against ${before} ${flag === gap ? "of the rest" : "before"}`;
  const text = flag === gap ? "◆ Higher for " : "▲ Rising for ";
  return h("a.gap", { href: reviewsAt(issueKey(issue), { product }), title }, text, words(product));
}

const nameLine = (issue) => h("div.line", issueLink(issue), issue.new && h("span.pill.new", "New"));

function issueTable(scope, side, entries) {
  const width = widthFor(entries.map(({ rows }) => scope.share(rows)));
  // On a scale of its own, a small issue's noise would look like a large one's trend.
  const ceiling = Math.max(...entries.slice(0, TOP).map(({ rows }) => peakOf(scope.by("period", rows))));
  const hint = "The mean rating of all reviews, less the mean without these";
  const heads = [
    ["rank", "#"],
    ["name", "Issue"],
    ["count", "Reviews"],
    ["bar", h("span.unseen", "Share with its interval")],
    ["share", "Share"],
    scope.hasTrend && ["trend", "Trend"],
    scope.rated.length > 0 && ["effect", side === COMPLAINTS ? "Rating cost" : "Rating effect", hint],
  ];
  return table(heads, entries, (entry, at) => {
    const { issue, rows, change } = entry;
    const [key, share, effect] = [issueKey(issue), scope.share(rows), scope.effect(rows)];
    const note = change && h("span", changeText(scope, key, change)).textContent;
    return {
      rank: at + 1,
      name: [nameLine(issue), h("div.line.quiet", productFlag(entry) ?? otherWords(issue, 1))],
      count: opening(key, number(rows.length)),
      bar: bar(share, width),
      share: opening(key, percent(rate(share))),
      trend: h(
        "a",
        { href: reviewsAt(key), title: note, tabindex: -1 },
        sparkline(scope.by("period", rows), { ceiling }),
        change && changePill(change, side === PRAISE),
      ),
      effect: effect === null ? "–" : opening(key, signed(effect, 2)),
    };
  });
}

function issueFooter(scope, side, shown) {
  const entries = scope.findings(side);
  const verdicts = scope.within(data.verdicts[side]).length;
  const notable = entries
    .slice(shown)
    .filter(({ issue, change }) => side === COMPLAINTS && (change?.rising || issue.new));
  const further = ({ issue, change }, at) => [
    at > 0 && " · ",
    issueLink(issue),
    change?.rising ? " ▲ rising" : " (new)",
  ];
  return h(
    "footer.quiet",
    notable.length > 0 && h("p.further", "Further down: ", notable.slice(0, 3).map(further)),
    entries.length > shown &&
      h(
        "a.all",
        { href: address({ view: "issues", side: SIDES[side].name }) },
        `All ${number(entries.length)} →`,
      ),
    verdicts > 0 &&
      h("span", "Not ranked: vague remarks in ", opening(`verdicts:${side}`, counted(verdicts, "review"))),
  );
}

// A small file has few issues, so single points fill the `room` that they leave.
function singlePoints(scope, side, room) {
  if (!scope.within(data.sides[side]).length) return h("p.quiet.none", `No review ${SIDES[side].having}.`);
  const { rows, marks } = selection(scope, `alone:${side}`);
  const quotes = rows
    .filter(hasText)
    .slice(0, room)
    .flatMap((row) =>
      mentionsOf(row)
        .filter(marks)
        .map((at) => quoteOf(row, at)),
    );
  const shown = [...new Set(quotes)].filter(Boolean).slice(0, room);
  const title = h("p.quiet", "Other points, in ", opening(`alone:${side}`, counted(rows.length, "review")));
  return (
    shown.length > 0 &&
    h(
      "div.single",
      title,
      h(
        "ul",
        shown.map((quote) => h("li", h("q", words(quote)))),
      ),
    )
  );
}

function issueCard(scope, side, shown) {
  const entries = scope.findings(side).slice(0, shown);
  const content = [
    entries.length > 0 && issueTable(scope, side, entries),
    singlePoints(scope, side, shown > TOP ? TOP : TOP - entries.length),
  ];
  const note = opening(
    `side:${side}`,
    `${counted(scope.within(data.sides[side]).length, "review")} ${SIDES[side].having}`,
  );
  return card(
    `ranking.${SIDES[side].name}`,
    SIDES[side].title,
    note,
    content,
    issueFooter(scope, side, shown),
  );
}

function briefCard(scope, side) {
  const entries = scope.findings(side).slice(0, TOP_ASIDE);
  const cells = ({ issue, rows, change }) => ({
    name: nameLine(issue),
    flag: change && changePill(change, side === PRAISE),
    count: opening(issueKey(issue), number(rows.length)),
    share: opening(issueKey(issue), percent(rate(scope.share(rows)))),
  });
  const heads = [
    ["name", "Issue"],
    entries.some((entry) => entry.change) && ["flag", "Trend"],
    ["count", "Reviews"],
    ["share", "Share"],
  ];
  const content = [
    entries.length > 0 && table(heads, entries, cells),
    singlePoints(scope, side, TOP_ASIDE - entries.length),
  ];
  return card(
    `ranking.brief.${SIDES[side].name}`,
    SIDES[side].title,
    null,
    content,
    issueFooter(scope, side, TOP_ASIDE),
  );
}

function overview(scope) {
  const overall = measures(scope);
  const chart = (own) => {
    const drawn = periodChart(scope, own.key, own.series, own.change, own.isMean ? meanChart : shareChart);
    return card(lookOf(own), own.title, `by ${scope.periods.unit}`, drawn);
  };
  return [
    h(
      "div.tiles",
      overall.map((own) => tile(scope, own)),
      explainedTile(scope),
    ),
    h(
      "div.rankings",
      issueCard(scope, COMPLAINTS, TOP),
      h("div", briefCard(scope, REQUESTS), briefCard(scope, PRAISE)),
    ),
    scope.hasTrend && h("div.charts", overall.map(chart)),
  ];
}

function issuesView(scope) {
  const side = Math.max(
    0,
    SIDES.slice(0, NEUTRAL).findIndex(({ name }) => name === state.side),
  );
  const tab = ({ name, title }, at) =>
    h("a", { href: address({ view: "issues", side: name }), "aria-current": at === side && "true" }, title);
  return [
    h("nav.switch", { "aria-label": "Kind of issue" }, SIDES.slice(0, NEUTRAL).map(tab)),
    issueCard(scope, side, Infinity),
  ];
}

function themesView(scope) {
  const entries = data.themes
    .map((theme) => ({
      theme,
      total: scope.within(theme.rows).length,
      counts: theme.sides.map((rows) => scope.within(rows).length),
    }))
    .filter((entry) => entry.total)
    .sort((a, b) => b.total - a.total || a.theme.id - b.theme.id);
  const widest = entries.reduce((most, { counts }) => Math.max(most, counts[COMPLAINTS], counts[PRAISE]), 1);
  const cells = ({ theme, total, counts }) => {
    const count = (side) => (counts[side] ? opening(`theme:${theme.id}:${side}`, number(counts[side])) : "–");
    const half = (side) =>
      h(`span.${SIDES[side].name}`, h("i", { style: `width:${part(counts[side], widest)}` }));
    const others = theme.terms.filter((term) => fold(term) !== fold(theme.name));
    return {
      name: [
        h("div.line", h("a.issue", { href: reviewsAt(`theme:${theme.id}`) }, words(theme.name))),
        h("div.line.quiet", h("span", words(others.join(", ")))),
      ],
      total: opening(`theme:${theme.id}`, number(total)),
      against: count(COMPLAINTS),
      balance: h("span.halves", half(COMPLAINTS), half(PRAISE)),
      liked: count(PRAISE),
      asked: count(REQUESTS),
    };
  };
  const heads = [
    ["name", "Theme"],
    ["total", "Reviews"],
    ["against", "Complaints"],
    ["balance", h("span.unseen", "Balance")],
    ["liked", "Praise"],
    ["asked", "Requests"],
  ];
  return card(
    "themes",
    "What they talk about",
    counted(entries.length, "theme"),
    entries.length ? table(heads, entries, cells) : h("p.quiet", "None."),
  );
}
