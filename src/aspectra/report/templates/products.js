// Products ranked by a share, and two of them side by side.

const SMALL_PRODUCT = 10;

// Products by share. One with few reviews comes after the others, as its share says little.
function productTable(shares, show, kept, step) {
  const isSmall = ({ share }) => share.total < SMALL_PRODUCT;
  const entries = shares
    .map((share, at) => ({ share, product: data.products[at] }))
    .filter(({ share }) => share.total)
    .sort(
      (a, b) => isSmall(a) - isSmall(b) || rate(b.share) - rate(a.share) || b.share.total - a.share.total,
    );
  const large = entries.filter((entry) => !isSmall(entry));
  const width = widthFor((large.length ? large : entries).map(({ share }) => share));
  const heads = [
    ["name", words(data.productColumn)],
    ["bar", h("span.unseen", "Bar")],
    ["share", "Share"],
    ["ends", "95% interval"],
    ["of", "Reviews"],
  ];
  const cells = ({ share, product }) => ({
    name: h(
      "div.line",
      h(
        `a.issue.${product === state.product ? "chosen" : ""}`,
        { href: address({ product }), title: product },
        words(product),
      ),
    ),
    bar: bar(share, width),
    share: opening(show, percent(rate(share)), { ...kept, product }),
    ends: intervalText(share),
    of: [
      opening(show, number(share.count), { ...kept, product }),
      " of ",
      opening(show === "low" ? "rated" : "", number(share.total), { product }),
    ],
  });
  return table(heads, entries, cells, step);
}

// A menu that sets `name` in the address. Its `options` are [value, text].
function menu(name, label, options, value) {
  const onchange = (event) => go({ ...state, [name]: event.target.value });
  const select = h(
    "select",
    { id: `choose-${name}`, onchange },
    options.map(([own, text]) => h("option", { value: own }, text)),
  );
  select.value = value;
  return h("label.menu", h("span", label), select);
}

function comparison(filters, names) {
  const scopes = names.map((product) => new Scope({ ...filters, product }));
  const entries = [
    ...(scopes.every((own) => own.rated.length)
      ? [
          {
            key: "low",
            name: `Rated ${lowLabel()} ${outOf()}`,
            shares: scopes.map((own) => own.share(own.low, own.rated)),
          },
        ]
      : []),
    {
      key: `side:${COMPLAINTS}`,
      name: "With a complaint",
      shares: scopes.map((own) => own.share(own.within(data.sides[COMPLAINTS]))),
    },
  ];
  const issues = data.issues
    .map((issue) => ({
      issue,
      key: issueKey(issue),
      name: issue.name,
      shares: scopes.map((own) => own.share(own.within(issue.rows))),
    }))
    .filter(({ shares }) => pooled(shares).count);
  const trials = [...entries, ...issues].filter(({ shares }) => pooled(shares).count >= FEWEST);
  for (const entry of trials) entry.chance = chanceDifferent(...entry.shares);
  const differing = new Set(beyondNoise(trials));
  const highest = ({ shares }) => Math.max(...shares.map(rate));
  const section = (title, own, look) => {
    const width = widthFor(own.flatMap(({ shares }) => shares));
    const cells = (entry) => {
      const side = (at) => {
        const [share, product] = [entry.shares[at], names[at]];
        const higher = differing.has(entry) && rate(share) === highest(entry);
        const figure = opening(entry.key, [h("b", percent(rate(share))), ` (${intervalText(share)})`], {
          product,
        });
        return h("div.pair", bar(share, width), figure, higher && h("span.pill.higher", "◆ Higher"));
      };
      return {
        name: h("div.line", h("span", { title: entry.name }, words(entry.name))),
        one: side(0),
        other: side(1),
      };
    };
    return (
      own.length > 0 &&
      h(
        `div.${look}`,
        table(
          [
            ["name", title],
            ["one", words(names[0])],
            ["other", words(names[1])],
          ],
          own,
          cells,
          TOP,
        ),
      )
    );
  };
  const about = (own, at) => [
    at > 0 && " · ",
    words(names[at]),
    ": ",
    opening("", counted(own.rows.length, "review"), { product: names[at] }),
    own.rated.length > 0 && `, mean ${mean(own.ratings).toFixed(2)} ${outOf()}`,
  ];
  const ofSide = (side) =>
    issues.filter(({ issue }) => issue.side === side).sort((a, b) => highest(b) - highest(a));
  return [
    h("p.quiet", scopes.map(about)),
    section("Overall", entries, "complaints"),
    [COMPLAINTS, REQUESTS, PRAISE].map((side) => section(SIDES[side].title, ofSide(side), SIDES[side].name)),
  ];
}

// This view sets products side by side, so a chosen product is marked and compared, and hides no other.
function productsView(filtered) {
  const scope = state.product ? new Scope({ ...filtered.filters, product: "" }) : filtered;
  const options = [
    [`side:${COMPLAINTS}`, "With a complaint"],
    ...(data.scale ? [["low", `Rated ${lowLabel()} ${outOf()}`]] : []),
    ...data.issues.map((issue) => [issueKey(issue), `${SIDES[issue.side].one}: ${issue.name}`]),
  ];
  const show = options.some(([key]) => key === state.show) ? state.show : options[0][0];
  const chosen = selection(scope, show);
  const sizes = scope.by("product", []);
  const present = data.products.filter((_, at) => sizes[at].total);
  const one = [state.one, state.product, ...present].find((name) => present.includes(name));
  const other = [state.other, ...present.filter((name) => name !== one)].find((name) =>
    present.includes(name),
  );
  const names = present.map((name) => [name, name]);
  return [
    h(
      `section.card.products.${SIDES[chosen.side].name}`,
      h("header", h("h2", "Ranked by share"), menu("show", "Share of reviews", options, show)),
      productTable(scope.by("product", chosen.rows, chosen.among), show, {}, 15),
    ),
    other !== undefined &&
      h(
        "section.card.compare",
        h(
          "header",
          h("h2", "Two compared"),
          menu("one", "Compare", names, one),
          menu("other", "with", names, other),
        ),
        comparison(scope.filters, [one, other]),
      ),
  ];
}
