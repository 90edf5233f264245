// Intervals and tests. A share is {count, total}, and a mean is {total, sum, squares}.

const Z = 1.959964; // 95% of a normal distribution lies within this many deviations.
const LEVEL = 0.05; // The chance of any false flag in a list.
const FEWEST = 5; // Fewer reviews than this are not tested.
const RATIO = 1.2; // In a large export, a smaller difference can be certain and still not matter.

const rate = (share) => (share.total ? share.count / share.total : 0);
const mean = (ratings) => ratings.sum / ratings.total;
const minus = (whole, part) => ({ count: whole.count - part.count, total: whole.total - part.total });
const exceeds = (one, other) => rate(one) > RATIO * rate(other);

function pooled(parts) {
  const whole = { count: 0, total: 0, sum: 0, squares: 0 };
  for (const part of parts) for (const key in whole) whole[key] += part[key] ?? 0;
  return whole;
}

// Wilson's 95% score interval.
function interval(share) {
  if (!share.total) return [0, 1];
  const centre = share.count + Z ** 2 / 2;
  const spread = Z * Math.sqrt(share.count * (1 - rate(share)) + Z ** 2 / 4);
  const scale = share.total + Z ** 2;
  return [share.count ? (centre - spread) / scale : 0, Math.min(1, (centre + spread) / scale)];
}

// The squared standard error of a mean.
const meanError = ({ total, sum, squares }) => Math.max(squares - sum ** 2 / total, 0) / (total - 1) / total;

const logFactorials = [0];
function logChoose(total, count) {
  while (logFactorials.length <= total)
    logFactorials.push(logFactorials.at(-1) + Math.log(logFactorials.length));
  return logFactorials[total] - logFactorials[count] - logFactorials[total - count];
}

// Fisher's exact test, one-sided: the chance that `one` would get so many of the hits, or more.
function chanceHigher(one, other) {
  const hits = one.count + other.count;
  const ways = logChoose(one.total + other.total, hits);
  let chance = 0;
  for (let count = one.count; count <= Math.min(hits, one.total); count++) {
    const term = Math.exp(logChoose(one.total, count) + logChoose(other.total, hits - count) - ways);
    chance += term;
    if (term < 1e-12 * chance) break;
  }
  return Math.min(1, chance);
}

function chanceDifferent(one, other) {
  return Math.min(1, 2 * (rate(one) >= rate(other) ? chanceHigher(one, other) : chanceHigher(other, one)));
}

// Welch's test by the normal curve (Abramowitz and Stegun, 7.1.26), which small groups do not follow.
function chanceMeansDiffer(one, other) {
  if (Math.min(one.total, other.total) < 30 || mean(one) === mean(other)) return 1;
  const x = Math.abs(mean(one) - mean(other)) / Math.sqrt(2 * (meanError(one) + meanError(other)));
  const t = 1 / (1 + 0.3275911 * x);
  const series = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592];
  return series.reduce((sum, term) => (sum + term) * t, 0) * Math.exp(-x * x);
}

// The trials that pass Holm's correction, surest first.
function beyondNoise(trials) {
  const sorted = [...trials].sort((a, b) => a.chance - b.chance);
  const failed = sorted.findIndex((trial, rank) => trial.chance * (sorted.length - rank) > LEVEL);
  return failed < 0 ? sorted : sorted.slice(0, failed);
}

// The periods that begin the later half of the reviews, their last quarter, and the last period.
function cutsOf(series) {
  const whole = pooled(series).total;
  const cuts = [];
  for (let cut = 1, before = series[0]?.total; cut < series.length; before += series[cut++].total) {
    if (before && series[cut].total) cuts.push({ cut, before });
  }
  if (!cuts.length) return [];
  const distance = (entry, part) => Math.abs(entry.before - part * whole);
  const nearest = (part) => cuts.reduce((a, b) => (distance(b, part) < distance(a, part) ? b : a)).cut;
  return [nearest(0.5), nearest(0.75), cuts.at(-1).cut];
}

// Each cut's later reviews against the earlier ones. A change `lasts` unless it was a spike that is over.
function changeTrials(series, value = rate, test = chanceDifferent) {
  const cuts = cutsOf(series);
  return [...new Set(cuts)].map((since) => {
    const [before, after] = [pooled(series.slice(0, since)), pooled(series.slice(since))];
    const lately = pooled(series.slice(Math.max(since, cuts[1])));
    const change = value(after) - value(before);
    const lasts = (value(lately) - value(before)) / change >= 0.5;
    return { since, before, after, rising: change > 0, lasts, chance: test(after, before) };
  });
}

// Of the changes that passed, the surest that goes the same way as the latest.
function surestChange(passed) {
  const lasting = passed.filter((trial) => trial.lasts);
  const latest = lasting.reduce((a, b) => (b.since > a.since ? b : a), lasting[0]);
  return lasting.find((trial) => trial.rising === latest.rising);
}
