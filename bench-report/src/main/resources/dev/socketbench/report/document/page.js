'use strict';

// The page reads and prints without this script, which only works its controls.

function save(name, blob) {
  const link = Object.assign(document.createElement('a'), {download: name, href: URL.createObjectURL(blob)});
  link.click();
}

const all = (root, selector) => [...root.querySelectorAll(selector)];

// A chart as a file. A hidden series goes, with its legend entry and its notes, and the rest closes up.
function svgText(figure) {
  const svg = figure.querySelector('svg').cloneNode(true);
  const {width, height} = svg.viewBox.baseVal;
  const place = part => part.transform.baseVal[0].matrix;
  const bottom = entry => place(entry).f + Number(entry.dataset.height);
  const legend = all(svg, '.legend');
  const {e: left, f: top} = place(legend[0]);
  const oldBottom = bottom(legend.at(-1));

  let [x, y, newBottom] = [left, top, top];
  for (const entry of legend) {
    if (entry.ariaChecked === 'false') {
      entry.remove();
      continue;
    }
    if (x > left && x + Number(entry.dataset.width) > width - left) [x, y] = [left, newBottom + 3];
    entry.setAttribute('transform', `translate(${x} ${y})`);
    ['role', 'tabindex', 'aria-checked'].forEach(name => entry.removeAttribute(name));
    x += Number(entry.dataset.width) + 6;
    newBottom = bottom(entry);
  }

  let freed = oldBottom - newBottom;
  for (const part of all(svg, ':scope > [transform]:not(.legend)')) {
    part.setAttribute('transform', `translate(0 ${-freed}) ${part.getAttribute('transform')}`);
    if (part.getAttribute('display') === 'none') freed += Number(part.dataset.height);
  }
  all(svg, '[display=none]').forEach(part => part.remove());
  all(svg, '[data-of]').forEach(part => part.removeAttribute('data-of'));
  svg.setAttribute('viewBox', `0 0 ${width} ${height - freed}`);
  svg.setAttribute('height', height - freed);
  return new XMLSerializer().serializeToString(svg);
}

// Units that convert into each other, each with its size.
const TIMES = {ns: 1e-3, us: 1, ms: 1e3, s: 1e6};
const SIZES = {B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30};

const NUMBER = String.raw`[-+]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?`;
const UNIT = String.raw`%|x|[num]?s|(?:[KMG]i)?B|\w+/s`;
const quantity = name => `(?<${name}>${NUMBER}) ?(?<${name}Unit>${UNIT})?`;
// Such as "~4.8 ms*", "1.46 (1.40 to 1.52) crawl" or "^5601 (22402)".
const FIGURE = new RegExp(`^(?<before>(?:>=|[~^<]|under )*)${quantity('value')}`
    + String.raw`(?: \((?:${quantity('low')} to ${quantity('high')}|${quantity('second')}|(?<remark>very wide))\))?`
    + String.raw`(?<after>(?:[*?]| crawl| UP| DL)*)$`);
// A column with longer text than this is prose, and not figures with the odd "DL" or "skipped".
const LONGEST_WORD_FOR_A_FIGURE = 20;

// The one unit for a column of these figures, and how to convert to it. Null if they have none in common.
function commonUnit(figures) {
  const units = [...new Set(figures.map(figure => figure.valueUnit))];
  const scale = [TIMES, SIZES].find(each => units.every(unit => unit in each));
  if (!scale) return units.length === 1 ? {name: units[0], factor: () => 1} : null;
  const name = scale === TIMES ? 'us' : Object.keys(SIZES).find(unit => units.includes(unit));
  return {name, factor: unit => scale[unit] / scale[name]};
}

// A column of a table as columns of a file, each with its header first: the numbers in one unit,
// then their bounds and marks if they have any. A key keeps its words, such as "all", in place.
function savedColumns(header, texts, isKey) {
  const plain = text => Number(text.replaceAll(',', ''));
  const figures = texts.map(text => text.match(FIGURE)?.groups)
      .map(figure => isKey && (figure?.before || figure?.after || figure?.low || figure?.second || figure?.remark) ? undefined : figure);
  const unit = figures.some(Boolean) && commonUnit(figures.filter(Boolean));
  if (!unit || (!isKey && texts.some((text, row) => !figures[row] && text.length > LONGEST_WORD_FOR_A_FIGURE))) {
    return [[header, ...texts.map(text => new RegExp(`^${NUMBER}$`).test(text) ? plain(text) : text)]];
  }
  // The unit is in the entries, or else in the header already.
  const [, name, label] = unit.name ? [, header, unit.name] : header.match(/^(.*?)(?: \(([^()]*)\))?$/);
  const numbers = (part, suffix) => [
    name + suffix + (label ? ` (${label})` : ''),
    ...figures.map((figure, row) => figure?.[part]
        ? Number((plain(figure[part]) * unit.factor(figure[part + 'Unit'] ?? figure.valueUnit)).toPrecision(15))
        : isKey && part === 'value' ? texts[row] : ''),
  ];
  const marks = figures.map((figure, row) => figure
      ? [figure.before, figure.remark, figure.after].map(mark => mark?.trim()).filter(Boolean).join(' ')
      : isKey ? '' : texts[row]);
  const extras = [numbers('low', ' low'), numbers('high', ' high'), numbers('second', ' in brackets'), [name + ' marks', ...marks]];
  return [numbers('value', ''), ...extras.filter(hasEntries)];
}

const hasEntries = column => column.slice(1).some(entry => entry !== '');

// Text that a spreadsheet would take for a formula gains an apostrophe.
function csvField(entry) {
  if (typeof entry === 'number' || entry === '') return entry;
  return `"${(/^\s*[-+=@]/.test(entry) ? "'" + entry : entry).replaceAll('"', '""')}"`;
}

function csvText(figure) {
  const table = figure.querySelector('table');
  const columns = figure.dataset.headers.split('\n').flatMap((header, index) => {
    const cells = [...table.tBodies[0].rows].map(row => row.cells[index]);
    const texts = cells.map(cell => cell.firstChild?.nodeValue ?? '').map(text => text === '-' ? '' : text);
    const details = [header + ' detail', ...cells.map(cell => cell.querySelector('small')?.textContent ?? '')];
    return [...savedColumns(header, texts, 'key' in table.rows[0].cells[index].dataset), ...[details].filter(hasEntries)];
  });
  return columns[0].map((unused, row) => columns.map(column => csvField(column[row])).join(',') + '\r\n').join('');
}

const ACTIONS = {
  svg(figure) {
    save(figure.id + '.svg', new Blob([svgText(figure)], {type: 'image/svg+xml'}));
  },
  async png(figure) {
    const image = new Image();
    image.src = 'data:image/svg+xml,' + encodeURIComponent(svgText(figure));
    await image.decode();
    const canvas = Object.assign(document.createElement('canvas'), {width: 4 * image.width, height: 4 * image.height});
    canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob(blob => save(figure.id + '.png', blob));
  },
  csv(figure) {
    // Without the byte order mark, Excel does not read UTF-8.
    save(figure.dataset.file + '.csv', new Blob(['\ufeff', csvText(figure)], {type: 'text/csv'}));
  },
  // navigator.clipboard is missing from a page that is served over plain HTTP.
  copy(command, button) {
    getSelection().selectAllChildren(command.querySelector('pre'));
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
  },
};

for (const button of document.querySelectorAll('button')) {
  button.onclick = () => ACTIONS[button.dataset.do](button.closest('figure, .command'), button);
}

// A legend's entry switches its series off and on, with the notes on marks that no other series has.
for (const svg of document.querySelectorAll('.chart svg')) {
  svg.parentElement.style.setProperty('--width', svg.getAttribute('width'));
  svg.closest('figure').classList.toggle('wide', svg.getAttribute('width') > 600);
  svg.querySelectorAll('.legend').forEach(entry => {
    Object.assign(entry, {role: 'checkbox', tabIndex: 0, ariaChecked: true});
    entry.onclick = () => {
      const on = entry.ariaChecked === 'false';
      entry.ariaChecked = on;
      entry.setAttribute('opacity', on ? 1 : 0.5);
      entry.querySelectorAll('text').forEach(text => text.setAttribute('text-decoration', on ? 'none' : 'line-through'));
      const shown = all(svg, '.legend[aria-checked=true]').map(each => each.dataset.of);
      for (const part of all(svg, '.series, .key')) {
        part.setAttribute('display', part.dataset.of.split(' ').some(index => shown.includes(index)) ? 'inline' : 'none');
      }
    };
    entry.onkeydown = event => {
      if (event.key === ' ' || event.key === 'Enter') {
        event.preventDefault();
        entry.onclick();
      }
    };
  });
}

// What is wider than its box says that it scrolls, unless only padding is out of view.
const CELL_PADDING = 11;
const sizes = new ResizeObserver(changes => requestAnimationFrame(() => {
  const boxes = changes.map(change => change.target.closest('.scroll, .drawing'));
  const wider = boxes.map(box => box.scrollWidth > box.clientWidth + CELL_PADDING);
  boxes.forEach((box, i) => box.classList.toggle('overflows', wider[i]));
}));
all(document, '.scroll, .scroll > table, .drawing').forEach(each => sizes.observe(each));

// A link into the folded appendix opens it.
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const folded = target?.closest('details:not([open])');
  if (folded) {
    folded.open = true;
    target.scrollIntoView();
  }
}
addEventListener('hashchange', reveal);
reveal();
