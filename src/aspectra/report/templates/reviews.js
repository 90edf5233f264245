// The reviews behind a number: which they are, what they have in common, their text, and their CSV file.

const FORMULA = /^'*(\s*[=+\-@＝＋－＠]|[\t\r])/;

let foldedTexts;

const hasText = (row) => data.texts.text[row] !== null;

// What the address's `show` stands for: a title, the reviews, and the mentions to highlight in them.
function selection(scope, show = "") {
  const [kind, first, second] = show.split(":");
  const { mentions } = data;
  const [issue, theme] = [data.issues[first], data.themes[first]];
  const side = Number(kind === "theme" ? second : first);
  const onSide = (at) => mentions.side[at] === side;
  if (kind === "issue" && issue) {
    const marks = (at) => mentions.issue[at] === issue.id;
    const label = SIDES[issue.side].one;
    return { label, title: issue.name, side: issue.side, issue, rows: scope.within(issue.rows), marks };
  }
  if (kind === "theme" && theme) {
    const marks = (at) => mentions.theme[at] === theme.id && (!SIDES[side] || onSide(at));
    const label = SIDES[side] ? `Theme: ${SIDES[side].name}` : "Theme";
    return {
      label,
      title: theme.name,
      side,
      theme,
      rows: scope.within(theme.sides[side] ?? theme.rows),
      marks,
    };
  }
  if (kind === "side" && SIDES[side]) {
    return {
      title: `Reviews ${SIDES[side].having}`,
      side,
      rows: scope.within(data.sides[side]),
      marks: onSide,
    };
  }
  if (kind === "verdicts" && data.verdicts[side]) {
    const marks = (at) => onSide(at) && mentions.issue[at] === VERDICT;
    return {
      title: "Vague remarks, which name nothing to act on",
      side,
      rows: scope.within(data.verdicts[side]),
      marks,
    };
  }
  if (kind === "alone" && SIDES[side]) {
    const marks = (at) => onSide(at) && mentions.issue[at] === ALONE;
    return {
      title: `Other ${SIDES[side].name}, in no issue`,
      side,
      rows: scope.within(data.alone[side]),
      marks,
    };
  }
  const unhappy = data.scale ? "Low-rated reviews" : "Complaining reviews";
  const parts = {
    top: "that raise a top issue",
    smaller: "that raise only smaller issues",
    unexplained: "that no issue explains",
  };
  if (Object.hasOwn(parts, kind)) {
    const rows = scope.explanation(first ? first.split("-") : [])[kind];
    return { title: `${unhappy} ${parts[kind]}`, side: COMPLAINTS, rows };
  }
  if (kind === "low" && data.scale) {
    return {
      title: `Reviews rated ${lowLabel()} ${outOf()}`,
      side: COMPLAINTS,
      rows: scope.low,
      among: scope.rated,
    };
  }
  if (kind === "foreign")
    return { title: "Texts in a language that the model does not read", rows: scope.foreign, apart: true };
  if (kind === "rated") return { title: "Reviews with a rating", rows: scope.rated, whole: true };
  return { title: "All reviews", rows: scope.rows, whole: true };
}

// Words, and phrases in quotation marks. A review must hold them all.
function searchTerms(query = "") {
  return [...fold(query).matchAll(/["“”]([^"“”]+)["“”]?|[^\s"“”]+/g)].map((found) => found[1] ?? found[0]);
}

function matching(rows, terms) {
  foldedTexts ??= data.texts.text.map((text, row) =>
    text === null ? "" : fold(`${text} ${data.texts.id[row]}`),
  );
  return rows.filter((row) => terms.every((term) => foldedTexts[row].includes(term)));
}

// A mention's quote, aspect and opinion, each as [start, end] in code points.
function placesOf(row, at) {
  const offset = 6 * (at - data.first[row]);
  const [start, length, ...terms] = data.texts.places[row].slice(offset, offset + 6);
  return [
    [start, start + length],
    ...[0, 2].map((own) => [start + terms[own], start + terms[own] + terms[own + 1]]),
  ];
}

const quoteOf = (row, at) => [...data.texts.text[row]].slice(...placesOf(row, at)[0]).join("");

function highlighted(row, marked, terms) {
  const letters = [...data.texts.text[row]];
  const [sides, bold, hits] = [-1, false, false].map((blank) => new Array(letters.length).fill(blank));
  for (const at of marked) {
    const [quote, ...spans] = placesOf(row, at);
    for (const span of [quote, ...spans]) sides.fill(data.mentions.side[at], ...span);
    for (const span of spans) bold.fill(true, ...span);
  }
  const folded = terms.length ? letters.map(fold) : [];
  const [text, owners] = [folded.join(""), folded.flatMap((letter, at) => new Array(letter.length).fill(at))];
  for (const term of terms) {
    for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) {
      hits.fill(true, owners[at], owners[at + term.length - 1] + 1);
    }
  }
  // The runs of equal values from `start` to `end`, each drawn by `draw`.
  const runs = (values, start, end, draw) => {
    const nodes = [];
    for (let from = start, to = start + 1; to <= end; to++) {
      if (to === end || values[to] !== values[from]) {
        nodes.push(draw(values[from], from, to));
        from = to;
      }
    }
    return nodes;
  };
  const wrap = (name, content) => (name ? h(name, content) : content);
  const found = (hit, start, end) => wrap(hit && "span.hit", letters.slice(start, end).join(""));
  const strong = (on, start, end) => wrap(on && "b", runs(hits, start, end, found));
  return runs(sides, 0, letters.length, (side, start, end) =>
    wrap(side >= 0 && `mark.${SIDES[side].name}`, runs(bold, start, end, strong)),
  );
}

function factsOf(row) {
  const { reviews, texts } = data;
  return {
    source: data.sources[texts.source[row]],
    row: texts.row[row],
    id: texts.id[row],
    date: reviews.day[row] === null ? "" : isoDay(reviews.day[row]),
    product: data.products[reviews.product[row]] ?? "",
    rating: reviews.rating[row] ?? "",
    language: reviews.language[row] ?? "",
  };
}

const issuesOf = (row) =>
  [...new Set(mentionsOf(row).map((at) => data.issues[data.mentions.issue[at]]))].filter(Boolean);

function reviewItem(row, chosen, terms) {
  const facts = factsOf(row);
  const about = [
    facts.date && dayLabel(data.reviews.day[row]),
    facts.product,
    facts.language && facts.language !== data.mainLanguage && languageName(facts.language),
    data.sources.length > 1 && facts.source,
    facts.id ? `id ${facts.id}` : `row ${facts.row}`,
  ];
  const tag = (issue) =>
    h(`a.tag.${SIDES[issue.side].name}`, { href: reviewsAt(`issue:${issue.id}`) }, words(issue.name));
  return h(
    "li.review",
    h(
      "p.about",
      isRated(row) &&
        h(`span.rating.${isLow(row) ? "low" : ""}`, `★ ${Number(facts.rating.toFixed(1))} ${outOf()}`),
      about.filter(Boolean).map((fact) => h("span", words(fact))),
    ),
    h(
      "p.text",
      { dir: "auto", lang: facts.language || null },
      highlighted(row, mentionsOf(row).filter(chosen.marks ?? (() => true)), terms),
    ),
    h(
      "p.tags",
      issuesOf(row)
        .filter((issue) => issue !== chosen.issue)
        .map(tag),
    ),
  );
}

function csvOf(rows, marks = () => true) {
  const cell = (value) =>
    typeof value === "number" ? value : `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
  const line = (row) => {
    const quotes = new Set(
      mentionsOf(row)
        .filter(marks)
        .map((at) => quoteOf(row, at)),
    );
    const issues = issuesOf(row).map((issue) => issue.name);
    return [
      ...Object.values(factsOf(row)),
      issues.join("; "),
      [...quotes].join(" | "),
      data.texts.text[row],
    ].map(cell);
  };
  const head = "source,row,id,date,product,rating,language,issues,quotes,text";
  // Without the byte-order mark, Excel takes UTF-8 for the system's code page.
  return `\ufeff${[head, ...rows.map(line)].join("\r\n")}\r\n`;
}

function save(rows, chosen) {
  const href = URL.createObjectURL(new Blob([csvOf(rows, chosen.marks)], { type: "text/csv" }));
  const name =
    chosen.title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60) ?? "reviews";
  h("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function reviewList(chosen, terms) {
  const { day } = data.reviews;
  const rows = chosen.rows.filter(hasText).sort((a, b) => (day[b] ?? -1e9) - (day[a] ?? -1e9));
  const list = h("ol");
  const sampled = rows.length < chosen.rows.length;
  return h(
    "section.card.list",
    h(
      "header",
      h(
        "h2",
        sampled
          ? `A sample: ${number(rows.length)} of ${counted(chosen.rows.length, "review")}`
          : counted(rows.length, "review"),
      ),
      rows.length > 0 && h("button", { type: "button", onclick: () => save(rows, chosen) }, "Save as CSV"),
    ),
    rows.length
      ? [list, paged(list, rows, (row) => reviewItem(row, chosen, terms), 25)]
      : h("p.quiet", "No review matches."),
  );
}

// The issues that these reviews raise, or that a theme's mentions fall in.
function commonIssues(scope, chosen) {
  const own = new Map();
  for (const row of chosen.rows) {
    for (const at of mentionsOf(row)) {
      const issue = data.issues[data.mentions.issue[at]];
      if (!issue || issue === chosen.issue || (chosen.theme && !chosen.marks(at))) continue;
      own.set(issue, (own.get(issue) ?? new Set()).add(row));
    }
  }
  const top = [...own].sort(([a, one], [b, other]) => other.size - one.size || a.id - b.id).slice(0, 8);
  const item = ([issue, rows]) => {
    const href = reviewsAt(state.show, { q: state.q, with: issue.id + 1 });
    return h(
      `li.${SIDES[issue.side].name}`,
      h("a", { href }, h("span", words(issue.name)), h("b", number(rows.size))),
    );
  };
  return (
    top.length > 0 &&
    card("common", chosen.issue ? "Raised with it" : "Issues in these reviews", null, h("ul", top.map(item)))
  );
}

function breakdowns(scope, chosen, change) {
  const [show, kept] = [state.show, { q: state.q, with: state.with }];
  const shares = (what) => scope.by(what, chosen.rows, chosen.among);
  const cards = [];
  if (scope.hasTrend) {
    const links = scope.periods.bounds.map((own) => reviewsAt(show, { ...kept, ...during(own) }));
    const chart = shareChart(shares("period"), scope.periods.labels, links, change?.since);
    cards.push(card("over-time", `Share of reviews by ${scope.periods.unit}`, null, chart));
  }
  if (shares("rating").filter((share) => share.total).length > 1 && !chosen.among) {
    const links = data.bands.map((start) => reviewsAt(show, { ...kept, rating: String(start) }));
    cards.push(
      card(
        "by-rating",
        "Share of reviews by rating",
        null,
        shareChart(shares("rating"), data.bands.map(bandLabel), links),
      ),
    );
  }
  if (shares("product").filter((share) => share.total).length > 1) {
    cards.push(
      card("by-product", `By ${data.productColumn}`, null, productTable(shares("product"), show, kept, 6)),
    );
  }
  return cards;
}

function summaryOf(scope, chosen, entry) {
  const [ratings, effect] = [ratingsOf(chosen.rows), scope.effect(chosen.rows)];
  const share = scope.share(chosen.rows, chosen.among);
  const trend = entry && (entry.change ?? changeTrials(scope.by("period", chosen.rows))[0]);
  const figure = (name, value, note) => h(`div.${name}`, h("dd", value), h("dt", note));
  return h(
    "dl.figures",
    figure("count", number(chosen.rows.length), chosen.rows.length === 1 ? "review" : "reviews"),
    !chosen.apart &&
      !chosen.whole &&
      figure("share", percent(rate(share)), `of ${number(share.total)} (${intervalText(share)})`),
    ratings.total > 0 &&
      figure("mean", [mean(ratings).toFixed(2), h("small", ` ${outOf()}`)], "their mean rating"),
    !chosen.apart &&
      !chosen.whole &&
      effect !== null &&
      figure("effect", signed(effect, 2), "effect on the mean rating"),
    trend &&
      figure(
        "change",
        changePill(entry.change, chosen.side === PRAISE),
        changeText(scope, state.show, trend),
      ),
  );
}

function reviewsView(scope) {
  const chosen = selection(scope, state.show);
  const [terms, other] = [searchTerms(state.q), data.issues[state.with - 1]];
  const narrowed = terms.length > 0 || other !== undefined;
  if (other) {
    const raises = (at) => data.mentions.issue[at] === other.id && (!chosen.theme || chosen.marks(at));
    chosen.rows = chosen.rows.filter((row) => mentionsOf(row).some(raises));
  }
  if (terms.length) chosen.rows = matching(chosen.rows, terms);
  const entry =
    chosen.issue && !narrowed
      ? scope.findings(chosen.side).find(({ issue }) => issue === chosen.issue)
      : null;
  if (narrowed && chosen.whole) Object.assign(chosen, { whole: false, title: "Reviews" });
  const charted = chosen.rows.length > 0 && !chosen.apart;
  const aside = charted
    ? [!chosen.whole && breakdowns(scope, chosen, entry?.change), !other && commonIssues(scope, chosen)]
    : [];
  return h(
    `div.detail.${SIDES[chosen.side]?.name ?? "plain"}`,
    h(
      "section.card.summary",
      h(
        "div",
        chosen.label && h("p.label", chosen.label, chosen.issue?.new && h("span.pill.new", "New")),
        h(
          "h2",
          words(chosen.title),
          other && [" · with “", words(other.name), "”"],
          terms.length > 0 && [" · containing “", words(state.q.trim()), "”"],
        ),
        chosen.issue && h("p.quiet", otherWords(chosen.issue, 3)),
        chosen.theme && !data.byCategory && h("p.quiet", "Covers: ", words(chosen.theme.terms.join(", "))),
        terms.length > 0 &&
          data.textless > 0 &&
          h("p.quiet", "Only the sampled texts were searched, so these figures are too low."),
      ),
      summaryOf(scope, chosen, entry),
    ),
    reviewList(chosen, terms),
    h("aside", aside),
  );
}
