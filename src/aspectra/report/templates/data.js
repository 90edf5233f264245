// The reviews, and all that is counted from them. `rows` are numbers of reviews, ascending and each once.

const [COMPLAINTS, REQUESTS, PRAISE, NEUTRAL] = [0, 1, 2, 3];
const [ALONE, VERDICT] = [-1, -2]; // Mentions in no issue: like no other, or too vague.
const DAY = 86_400_000;
const MOST_PERIODS = 36;
const TESTED_ISSUES = 40;
const TESTED_PRODUCTS = 20;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

let data;

const range = (length) => Array.from({ length }, (_, at) => at);
const dateOf = (day) => new Date(day * DAY);
const isoDay = (day) => dateOf(day).toISOString().slice(0, 10);
const monthOf = (day) => 12 * dateOf(day).getUTCFullYear() + dateOf(day).getUTCMonth();
const monthStart = (month) => new Date(0).setUTCFullYear(Math.floor(month / 12), month % 12, 1) / DAY;
const monthLabel = (month) => `${MONTHS[month % 12]} ${Math.floor(month / 12)}`;
const dayLabel = (day) => `${dateOf(day).getUTCDate()} ${monthLabel(monthOf(day))}`;

// Each unit numbers the period of a day, and gives a period's first day and label. Day 4 is a Monday.
const UNITS = {
  day: { of: (day) => day, start: (n) => n, label: dayLabel },
  week: {
    of: (day) => Math.floor((day - 4) / 7),
    start: (n) => 7 * n + 4,
    label: (n) => dayLabel(7 * n + 4),
  },
  month: { of: monthOf, start: monthStart, label: monthLabel },
  quarter: {
    of: (day) => Math.floor(monthOf(day) / 3),
    start: (n) => monthStart(3 * n),
    label: (n) => `Q${(n % 4) + 1} ${Math.floor(n / 4)}`,
  },
  year: { of: (day) => Math.floor(monthOf(day) / 12), start: (n) => monthStart(12 * n), label: String },
};

async function load(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const { reviews, mentions, issues, themes } = data;
  const add = (rows, row) => rows.at(-1) === row || rows.push(row);
  data.first = [0];
  data.sides = [[], [], [], []];
  data.verdicts = [[], [], []];
  data.alone = [[], [], [], []];
  issues.forEach((issue, id) => Object.assign(issue, { id, rows: [] }));
  themes.forEach((theme, id) => Object.assign(theme, { id, rows: [], sides: [[], [], [], []] }));
  reviews.mentions.forEach((count, row) => {
    data.first.push(data.first[row] + count);
    for (const at of mentionsOf(row)) {
      const [side, issue, theme] = [mentions.side[at], mentions.issue[at], themes[mentions.theme[at]]];
      add(data.sides[side], row);
      if (issue >= 0) add(issues[issue].rows, row);
      if (issue === VERDICT) add(data.verdicts[side], row);
      if (issue === ALONE) add(data.alone[side], row);
      if (theme) [theme.rows, theme.sides[side]].forEach((rows) => add(rows, row));
    }
  });
  if (data.scale) {
    const [lowest, highest] = data.scale;
    data.low = Math.floor(lowest + 0.4 * (highest - lowest));
    data.step = Math.ceil((highest - lowest) / 10);
    data.bands = range(Math.floor((highest - lowest) / data.step) + 1).map((at) => lowest + at * data.step);
  }
}

const mentionsOf = (row) => range(data.first[row + 1] - data.first[row]).map((at) => data.first[row] + at);
const isRated = (row) => data.reviews.rating[row] !== null;
const isLow = (row) => isRated(row) && data.reviews.rating[row] <= data.low;
const bandOf = (row) =>
  isRated(row) ? Math.floor((data.reviews.rating[row] - data.bands[0]) / data.step) : -1;

// Whether a review passes the filters, which are strings from the page's address.
function passes(filters) {
  const { day, product, language } = data.reviews;
  const [from, to] = [filters.from, filters.to].map((date) => Date.parse(date) / DAY);
  const chosen = data.products.indexOf(filters.product);
  const rated = { low: isLow, high: (row) => isRated(row) && !isLow(row) }[filters.rating];
  const band = data.bands?.indexOf(Number(filters.rating));
  return (row) =>
    (!filters.rating || (rated ? rated(row) : band >= 0 && bandOf(row) === band)) &&
    (!filters.from || (day[row] !== null && day[row] >= from)) &&
    (!filters.to || (day[row] !== null && day[row] <= to)) &&
    (!filters.product || (chosen >= 0 && product[row] === chosen)) &&
    (!filters.language || (language[row] ?? "none") === filters.language);
}

// A chart's worth of periods, or null. A stray date far from the rest gets none.
function periodsOf(rows) {
  const { day } = data.reviews;
  const days = Int32Array.from(rows.map((row) => day[row]).filter((own) => own !== null)).sort();
  if (!days.length) return null;
  const [low, high] = [0.02, 0.98].map((part) => days[Math.round(part * (days.length - 1))]);
  const reach = Math.max(high - low, 366);
  const near = days.filter((own) => own >= low - reach && own <= high + reach);
  const [first, last] = [near[0], near.at(-1)];
  const span = (unit) => UNITS[unit].of(last) - UNITS[unit].of(first) + 1;
  const fitting = Object.keys(UNITS).filter((unit) => span(unit) <= MOST_PERIODS || unit === "year");
  const telling = fitting.filter((unit, at) => !at || span(unit) >= 3);
  const distinct = [...new Set(near)];
  const isFilled = (unit) =>
    near.length >= 10 * span(unit) && 2 * new Set(distinct.map(UNITS[unit].of)).size > span(unit);
  const unit = telling.find(isFilled) ?? telling.at(-1);
  const { of, start, label } = UNITS[unit];
  const numbers = range(span(unit)).map((at) => of(first) + at);
  const byDay = range(last - first + 1).map((at) => of(first + at) - numbers[0]);
  return {
    unit,
    first,
    last,
    labels: numbers.map(label),
    bounds: numbers.map((n) => [Math.max(start(n), first), Math.min(start(n + 1) - 1, last)]),
    of: (row) => (day[row] === null ? -1 : (byDay[day[row] - first] ?? -1)),
  };
}

function tally(rows, binOf, size) {
  const counts = new Array(size).fill(0);
  for (const row of rows) {
    const bin = binOf(row);
    if (bin >= 0) counts[bin]++;
  }
  return counts;
}

function ratingsOf(rows) {
  const ratings = { total: 0, sum: 0, squares: 0 };
  for (const row of rows) {
    const rating = data.reviews.rating[row];
    if (rating === null) continue;
    ratings.total++;
    ratings.sum += rating;
    ratings.squares += rating ** 2;
  }
  return ratings;
}

// The reviews that pass the filters. Every number on the page comes from one of these.
class Scope {
  #sizes = new Map();
  #findings = new Map();

  constructor(filters) {
    this.filters = filters;
    this.passes = passes(filters);
    this.rows = range(data.counted).filter(this.passes);
    this.inside = new Uint8Array(data.counted);
    for (const row of this.rows) this.inside[row] = 1;
    this.foreign = range(data.reviews.day.length).slice(data.counted).filter(this.passes);
    this.periods = periodsOf(this.rows);
    this.ratings = ratingsOf(this.rows);
    this.rated = this.rows.filter(isRated);
    this.low = this.rated.filter(isLow);
    this.bins = {
      period: [(row) => this.periods?.of(row) ?? -1, this.periods?.labels.length ?? 0],
      product: [(row) => data.reviews.product[row], data.products.length],
      rating: [bandOf, data.bands?.length ?? 0],
    };
    this.hasTrend = this.bins.period[1] > 1;
  }

  within(rows) {
    return rows.filter((row) => this.inside[row]);
  }

  share(rows, among = this.rows) {
    return { count: rows.length, total: among.length };
  }

  // The share of `rows` in each "period", "product" or "rating".
  by(what, rows, among = this.rows) {
    if (!this.#sizes.has(what)) this.#sizes.set(what, tally(this.rows, ...this.bins[what]));
    const totals = among === this.rows ? this.#sizes.get(what) : tally(among, ...this.bins[what]);
    return tally(rows, ...this.bins[what]).map((count, at) => ({ count, total: totals[at] }));
  }

  ratingsByPeriod() {
    const periods = range(this.bins.period[1]).map(() => []);
    for (const row of this.rated) periods[this.periods?.of(row)]?.push(row);
    return periods.map(ratingsOf);
  }

  // The mean rating of all reviews, less that of those outside `rows`.
  effect(rows) {
    const [own, all] = [ratingsOf(rows), this.ratings];
    return own.total && own.total < all.total
      ? mean(all) - (all.sum - own.sum) / (all.total - own.total)
      : null;
  }

  // A side's issues by number of reviews, among all reviews or `only` some.
  ranking(side, only = null) {
    return data.issues
      .filter((issue) => issue.side === side)
      .map((issue) => ({
        issue,
        rows: issue.rows.filter((row) => (only ? only.has(row) : this.inside[row])),
      }))
      .filter((entry) => entry.rows.length)
      .sort((a, b) => b.rows.length - a.rows.length || a.issue.id - b.issue.id);
  }

  // The ranking. An entry may have a `change` over time, a `rise` in one product, and a `gap` between
  // one product and the rest.
  findings(side) {
    if (!this.#findings.has(side)) this.#findings.set(side, this.#tested(this.ranking(side)));
    return this.#findings.get(side);
  }

  #tested(entries) {
    const sizes = this.by("product", []).map((share) => share.total);
    const products = range(sizes.length).filter((at) => sizes[at] >= FEWEST);
    const largest = products.sort((a, b) => sizes[b] - sizes[a]).slice(0, TESTED_PRODUCTS);
    const [periodOf, span] = this.bins.period;
    const cellOf = (row) => {
      const [at, period] = [largest.indexOf(data.reviews.product[row]), periodOf(row)];
      return at < 0 || period < 0 ? -1 : at * span + period;
    };
    const cellSizes = tally(this.rows, cellOf, largest.length * span);
    const trials = [];
    for (const entry of entries.slice(0, TESTED_ISSUES).filter(({ rows }) => rows.length >= FEWEST)) {
      for (const trial of changeTrials(this.by("period", entry.rows))) trials.push({ ...trial, entry });
      const shares = this.by("product", entry.rows);
      const whole = pooled(shares);
      const cells = tally(entry.rows, cellOf, cellSizes.length).map((count, at) => ({
        count,
        total: cellSizes[at],
      }));
      largest.forEach((product, at) => {
        if (sizes[product] === whole.total) return;
        const [after, before] = [shares[product], minus(whole, shares[product])];
        trials.push({ entry, product, before, after, chance: chanceHigher(after, before) });
        const series = after.count >= FEWEST ? cells.slice(at * span, (at + 1) * span) : [];
        for (const trial of changeTrials(series)) trials.push({ ...trial, entry, product });
      });
    }
    const passed = beyondNoise(trials).filter(
      ({ before, after }) => exceeds(after, before) || exceeds(before, after),
    );
    for (const entry of entries.slice(0, TESTED_ISSUES)) {
      const own = passed.filter((trial) => trial.entry === entry);
      entry.change = surestChange(own.filter((trial) => !("product" in trial)));
      entry.rise = own.find((trial) => "product" in trial && trial.rising && trial.lasts);
      entry.gap = own.find((trial) => !("since" in trial));
    }
    return entries;
  }

  // The reviews that need explaining: the low-rated ones or, without ratings, those with a complaint.
  unhappy() {
    return data.scale ? this.low : this.within(data.sides[COMPLAINTS]);
  }

  // These reviews, split by whether they raise one of the `top` issues, only another one, or none.
  explanation(top) {
    const union = (issues) => new Set(issues.flatMap((issue) => issue.rows));
    const byTop = union(top.map((id) => data.issues[id]).filter(Boolean));
    const byAny = union(data.issues.filter((issue) => issue.side === COMPLAINTS));
    const parts = { top: [], smaller: [], unexplained: [] };
    for (const row of this.unhappy())
      parts[byTop.has(row) ? "top" : byAny.has(row) ? "smaller" : "unexplained"].push(row);
    return parts;
  }
}
