// Gives what is wrong with a report's charts and tables, read from the page as it is laid out.
document.querySelectorAll('.appendix').forEach(folded => folded.open = true);
const faults = [];
const all = (root, selector) => [...root.querySelectorAll(selector)];
// Text must fit in the widest of the usual fonts, whichever others are installed.
all(document, 'svg').forEach(svg => svg.style.fontFamily = 'DejaVu Sans');
const texts = row => [...row.cells].map(cell => cell.textContent);
const number = text => Number(text.replaceAll(',', '').match(/[\d.]+/)?.[0]);
const tables = all(document, '.table').filter(table => !table.closest('.chart'));

const MICROSECONDS = {ns: 1e-3, us: 1, ms: 1e3, s: 1e6};
const printed = new Set(tables.flatMap(table => all(table, '.scroll td')).map(
    cell => (number(cell.textContent) * (MICROSECONDS[cell.textContent.match(/ (ns|us|ms|s)\b/)?.[1]] ?? 1)).toPrecision(3)));

for (const chart of all(document, '.chart')) {
  const svg = chart.querySelector('svg');
  const fault = text => faults.push(`${svg.ariaLabel}: ${text}`);
  const rows = [...chart.querySelector('tbody').rows].map(texts).filter(row => row[0] !== 'latency limit');
  const points = all(svg, '.point');
  if (rows.length !== points.length) fault('the table has other points');

  // The axis, from its first and last grid lines.
  const start = path => path.getAttribute('d').match(/-?[\d.]+/g).map(Number);
  const rules = all(svg, '.rule');
  const [first, last] = [rules[0], rules.at(-1)];
  const along = start(first)[0] === start(last)[0] ? 1 : 0;
  const yTitle = first.previousElementSibling?.textContent ?? '';
  const microsecondsPerUnit = {milliseconds: 1e3, seconds: 1e6}[yTitle.split(',')[0]] ?? 1;
  const scale = along === 0 || yTitle.includes('log scale') ? Math.log : value => value;
  const place = value => start(first)[along] + (start(last)[along] - start(first)[along])
      * (scale(value) - scale(+first.dataset.value)) / (scale(+last.dataset.value) - scale(+first.dataset.value));
  // A figure of two digits stands for anything within 5% of it.
  const standsAt = (text, pixel) => (place(number(text) * 0.95) - pixel) * (place(number(text) * 1.05) - pixel) <= 0.5;

  const matrix = tables.find(table => table.querySelector('figcaption').textContent.startsWith(svg.ariaLabel + ', by'));
  rows.forEach(([series, position, value, low, high, marks], i) => {
    const [marker, whisker] = ['.marker', '.whisker'].map(name => points[i].querySelector(name));
    if (!/\d/.test(value)) {
      if (points[i].querySelector('text').textContent !== marks) fault(`${marks} is not shown`);
      return;
    }
    if (!standsAt(value, start(marker)[along])) fault(`${series} at ${position} is not drawn at ${value}`);
    if (low !== '-' && !(standsAt(low, start(whisker)[along]) && standsAt(high, +whisker.getAttribute('d').match(/L([\d.]+) ([\d.]+)/)[1 + along]))) {
      fault(`the whisker of ${series} at ${position} is not ${low} to ${high}`);
    }
    if (marks.includes('~') !== marker.classList.contains('hollow')
        || ['*', 'UP'].some(mark => marks.includes(mark) && !points[i].querySelector('text')?.textContent.includes(mark))) {
      fault(`${series} at ${position} does not show ${marks}`);
    }
    if (matrix) {
      const [head, ...body] = [...matrix.querySelector('table').rows].map(texts);
      if (number(body.find(row => row[0] === series)[head.indexOf(position, 1)]) !== number(value)) fault(`its table lacks ${value}`);
    } else if (!/in each round|by request rate/.test(svg.ariaLabel) && !printed.has((number(value) * microsecondsPerUnit).toPrecision(3))) {
      fault(`no table has ${value}`);
    }
  });

  const frame = svg.getBoundingClientRect();
  for (const part of all(svg, 'text, .whisker, .marker')) {
    const box = part.getBoundingClientRect();
    if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom) fault(`clips ${part.outerHTML}`);
  }
  // The series of a line chart share each position, so only there may whiskers overlap.
  const whiskers = all(svg, '.series:not(:has(> path)) .whisker').map(whisker => whisker.getBBox());
  if (whiskers.some((a, i) => whiskers.slice(0, i).some(
      b => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height))) fault('whiskers overlap');
}

const names = [...all(document, '.table').map(table => table.dataset.file), ...all(document, 'svg').map(svg => svg.ariaLabel)];
faults.push(...names.filter((name, i) => names.indexOf(name) < i).map(name => `twice: ${name}`));
faults.push(...all(document, 'a[href^="#"]').filter(link => !document.getElementById(link.getAttribute('href').slice(1))).map(link => `dead: ${link.href}`));
if (document.documentElement.scrollWidth > innerWidth) faults.push('the page is wider than the window');
return faults;
