// Users' text reaches the page only through textContent and title, never as markup.
const element = (id) => document.getElementById(id);
const { about, points, strips } = JSON.parse(element("data").textContent);
const plot = element("plot");
const xs = Float64Array.from(points, (point) => point[0]);
const ys = Float64Array.from(points, (point) => point[1]);
const groupOf = Uint8Array.from(points, (point) => point[2]);
// A seventh item is the whole ID, where the fourth had to be changed to be shown.
const idOf = (point) => point[6] ?? point[3];
const isShown = about.groups.map(() => true);
const MARGIN = { left: 72, top: 4, right: 4, bottom: 44 };
const MOST_ZOOM = 1e5;
const colorOf = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function rangeAround(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const span = high - low || Math.abs(high) || 1;
  return { middle: (low + high) / 2, span: 1.06 * span };
}

const home = { x: rangeAround(xs), y: rangeAround(ys) };
const view = { x: home.x.middle, y: home.y.middle, zoom: 1 };

// The plot's inside in CSS pixels, and the way from coordinates to those.
function currentFrame() {
  const width = Math.max(1, plot.clientWidth - MARGIN.left - MARGIN.right);
  const height = Math.max(1, plot.clientHeight - MARGIN.top - MARGIN.bottom);
  const xScale = (view.zoom * width) / home.x.span;
  const yScale = (-view.zoom * height) / home.y.span;
  const xMiddle = MARGIN.left + width / 2;
  const yMiddle = MARGIN.top + height / 2;
  return {
    width,
    height,
    xScale,
    yScale,
    xMiddle,
    yMiddle,
    x: (value) => xMiddle + (value - view.x) * xScale,
    y: (value) => yMiddle + (value - view.y) * yScale,
    has: (x, y) => 2 * Math.abs(x - xMiddle) <= width && 2 * Math.abs(y - yMiddle) <= height,
  };
}

function pointsInView(frame) {
  const found = [];
  for (let i = 0; i < xs.length; i++) {
    if (isShown[groupOf[i]] && frame.has(frame.x(xs[i]), frame.y(ys[i]))) found.push(i);
  }
  return found;
}

function markerOf(group, radius) {
  const marker = document.createElement("canvas");
  marker.width = marker.height = 2 * Math.ceil(1.5 * radius) + 1;
  const pen = marker.getContext("2d");
  pen.translate(marker.width / 2, marker.height / 2);
  if (group.corners.length === 0) pen.arc(0, 0, radius, 0, 2 * Math.PI);
  for (const [x, y] of group.corners) pen.lineTo(x * radius, y * radius);
  pen.fillStyle = `color-mix(in srgb, ${group.color}, white ${colorOf("lift")})`;
  pen.fill();
  return marker;
}

// Blending pixels here is many times quicker than a call to the canvas for each point.
function drawPoints(pen, frame, visible) {
  const ratio = devicePixelRatio;
  const room = Math.sqrt((frame.width * frame.height) / Math.max(1, visible.length));
  const radius = ratio * Math.min(4.5, Math.max(1.1, room / 4));
  const opacity = Math.min(0.9, 0.5 + room / 40) / 255;
  const stamps = about.groups.map((group) => {
    const marker = markerOf(group, radius);
    return marker.getContext("2d").getImageData(0, 0, marker.width, marker.height);
  });
  pen.fillStyle = colorOf("paper");
  pen.fillRect(0, 0, plot.width, plot.height);
  const image = pen.getImageData(0, 0, plot.width, plot.height);
  const pixels = image.data;
  // A stride that shares no factor with the count mixes the groups, so that none lies on top.
  const stride = 1000003;
  for (let turn = 0; turn < visible.length; turn++) {
    const i = visible[(turn * stride) % visible.length];
    const { data, width: side } = stamps[groupOf[i]];
    const left = Math.round(frame.x(xs[i]) * ratio - side / 2);
    const top = Math.round(frame.y(ys[i]) * ratio - side / 2);
    for (let y = Math.max(0, -top); y < side && top + y < image.height; y++) {
      for (let x = Math.max(0, -left); x < side && left + x < image.width; x++) {
        const from = 4 * (y * side + x);
        const to = 4 * ((top + y) * image.width + left + x);
        const share = data[from + 3] * opacity;
        for (let c = 0; c < 3; c++) pixels[to + c] += (data[from + c] - pixels[to + c]) * share;
      }
    }
  }
  pen.putImageData(image, 0, 0);
}

function ticksOf(middle, span, most) {
  const least = span / Math.max(2, most);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= least);
  const first = Math.ceil((middle - span / 2) / step);
  const count = Math.floor((middle + span / 2) / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// Of two captions that would overlap, the first is drawn. Zooming in makes room for the other.
function drawCaptions(pen, frame) {
  pen.save();
  Object.assign(pen, { font: "bold 12px system-ui, sans-serif", textAlign: "center" });
  Object.assign(pen, { fillStyle: colorOf("ink"), strokeStyle: colorOf("paper") });
  Object.assign(pen, { lineWidth: 3, lineJoin: "round" });
  const taken = [];
  for (const [across, up, text] of about.captions) {
    const [x, y, half] = [frame.x(across), frame.y(up), pen.measureText(text).width / 2];
    const overlaps = (one) => Math.abs(one.x - x) < one.half + half && Math.abs(one.y - y) < 16;
    if (!frame.has(x, y) || taken.some(overlaps)) continue;
    taken.push({ x, y, half });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
  pen.restore();
}

function drawAxes(pen, frame) {
  const bottom = MARGIN.top + frame.height;
  pen.strokeStyle = colorOf("line");
  pen.strokeRect(MARGIN.left + 0.5, MARGIN.top + 0.5, frame.width, frame.height);
  pen.fillStyle = colorOf("faint");
  pen.font = "11px system-ui, sans-serif";
  pen.textAlign = "center";
  for (const tick of ticksOf(view.x, home.x.span / view.zoom, frame.width / 90)) {
    pen.fillRect(frame.x(tick), bottom, 1, 4);
    pen.fillText(tick, frame.x(tick), bottom + 17);
  }
  pen.fillText(about.xName, frame.xMiddle, bottom + 35);
  if (!about.yName) return;
  pen.textAlign = "right";
  for (const tick of ticksOf(view.y, home.y.span / view.zoom, frame.height / 50)) {
    pen.fillRect(MARGIN.left - 4, frame.y(tick), 4, 1);
    pen.fillText(tick, MARGIN.left - 7, frame.y(tick) + 4);
  }
  pen.textAlign = "center";
  pen.rotate(-Math.PI / 2);
  pen.fillText(about.yName, -frame.yMiddle, 16);
}

// The console, which shows this page in a frame, may mark a query and the neighbours that rebuild it.
let marks = { neighbors: [] };

// A line is as thick as its neighbour's weight, and dashed if that is negative.
function drawMarks(pen, frame) {
  pen.save();
  pen.clip(
    new Path2D(`M${MARGIN.left} ${MARGIN.top}h${frame.width}v${frame.height}H${MARGIN.left}z`),
  );
  pen.strokeStyle = colorOf("ink");
  const pixelOf = ([x, y]) => [frame.x(x), frame.y(y)];
  const circle = (at, radius) => {
    const path = new Path2D();
    path.arc(...pixelOf(at), radius, 0, 2 * Math.PI);
    return path;
  };
  for (const { at, weight = 0 } of marks.neighbors) {
    pen.lineWidth = 1.5;
    pen.setLineDash([]);
    pen.stroke(circle(at, 7));
    if (!marks.query) continue;
    pen.lineWidth = 0.5 + 5 * Math.min(1, Math.abs(weight));
    pen.setLineDash(weight < 0 ? [4, 4] : []);
    pen.stroke(new Path2D(`M${pixelOf(marks.query)}L${pixelOf(at)}`));
  }
  if (marks.query) {
    pen.fillStyle = colorOf("ink");
    pen.fill(circle(marks.query, 9));
    pen.fillStyle = colorOf("paper");
    pen.fill(circle(marks.query, 4));
  }
  pen.restore();
}

function mark({ query, neighbors }) {
  // With one coordinate, the points are spread upwards only to tell them apart.
  const heightOf = (id) => points.find((point) => idOf(point) === id)?.[1] ?? home.y.middle;
  const placeOf = ([x, y], id) => [x, y ?? heightOf(id)];
  marks = {
    query: query.length > 0 ? placeOf(query) : undefined,
    neighbors: neighbors.map(({ id, coordinates, weight }) => ({
      at: placeOf(coordinates, id),
      weight,
    })),
  };
  const places = [marks.query, ...marks.neighbors.map(({ at }) => at)].filter(Boolean);
  if (places.length > 0) {
    const [x, y] = [0, 1].map((axis) => {
      const values = places.map((place) => place[axis]);
      return {
        middle: rangeAround(values).middle,
        span: Math.max(...values) - Math.min(...values),
      };
    });
    const fitting = 0.4 * Math.min(home.x.span / x.span, home.y.span / y.span);
    Object.assign(view, { x: x.middle, y: y.middle, zoom: Math.min(30, Math.max(1, fitting)) });
  }
  const where = marks.query
    ? `The query lands at ${query
        .slice(0, 2)
        .map((value) => value.toPrecision(3))
        .join(", ")}. `
    : "";
  element("marks").textContent = `${where}${marks.neighbors.length} neighbours are ringed.`;
  redraw();
}

let visible = [];
let isDrawDue = false;

function draw() {
  isDrawDue = false;
  plot.width = Math.max(1, plot.clientWidth * devicePixelRatio);
  plot.height = Math.max(1, plot.clientHeight * devicePixelRatio);
  const pen = plot.getContext("2d", { willReadFrequently: true });
  const frame = currentFrame();
  visible = pointsInView(frame);
  drawPoints(pen, frame, visible);
  pen.scale(devicePixelRatio, devicePixelRatio);
  drawCaptions(pen, frame);
  drawMarks(pen, frame);
  drawAxes(pen, frame);
  const [some, all] = [visible.length, xs.length].map((count) => count.toLocaleString("en"));
  element("count").textContent = `${some} of ${all} in view`;
}

function redraw() {
  showTip(undefined);
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function pan(right, down) {
  const frame = currentFrame();
  view.x -= right / frame.xScale;
  view.y -= down / frame.yScale;
  redraw();
}

// What lies under `at` stays there.
function zoom(factor, at) {
  const frame = currentFrame();
  const [right, down] = at ? [at.offsetX - frame.xMiddle, at.offsetY - frame.yMiddle] : [0, 0];
  pan(-right, -down);
  view.zoom = Math.min(MOST_ZOOM, Math.max(0.5, view.zoom * factor));
  pan(right, down);
}

function showThumbnail(i) {
  const { width, height, perStrip } = about.thumbnails;
  const scale = Math.max(1, Math.floor(112 / Math.max(width, height)));
  element("thumbnail").hidden = false;
  Object.assign(element("thumbnail").style, {
    width: `${scale * width}px`,
    height: `${scale * height}px`,
    backgroundImage: `url(data:image/png;base64,${strips[Math.floor(i / perStrip)]})`,
    backgroundPosition: `0 ${-scale * height * (i % perStrip)}px`,
  });
}

function showTip(i) {
  const tip = element("tip");
  tip.hidden = element("ring").hidden = i === undefined;
  if (i === undefined) return;
  const [id, value, text] = points[i].slice(3);
  element("tip-id").textContent = id;
  element("tip-value").textContent = value && `${about.valueName}: ${value}`;
  element("tip-text").textContent = text;
  if (about.thumbnails) showThumbnail(i);
  const frame = currentFrame();
  const [x, y] = [frame.x(xs[i]), frame.y(ys[i])];
  const beside = (at, size, room) => Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size);
  Object.assign(element("ring").style, { left: `${x}px`, top: `${y}px` });
  tip.style.left = `${beside(x, tip.offsetWidth, plot.clientWidth)}px`;
  tip.style.top = `${beside(y, tip.offsetHeight, plot.clientHeight)}px`;
}

function hover(event) {
  const frame = currentFrame();
  let nearest;
  let reach = 12 ** 2;
  for (const i of visible) {
    const distance = (frame.x(xs[i]) - event.offsetX) ** 2 + (frame.y(ys[i]) - event.offsetY) ** 2;
    if (distance < reach) [nearest, reach] = [i, distance];
  }
  showTip(nearest);
  return nearest;
}

function filter(isKept) {
  for (const [group, entry] of [...element("legend").children].entries()) {
    isShown[group] = isKept(group);
    entry.setAttribute("aria-pressed", isShown[group]);
  }
  redraw();
}

function addLegendEntry(group, number) {
  const [entry, name, count] = ["button", "span", "small"].map((tag) =>
    document.createElement(tag),
  );
  name.textContent = entry.title = group.name;
  count.textContent = group.count.toLocaleString("en");
  entry.append(markerOf(group, 10), name, count);
  entry.onclick = () => filter((other) => isShown[other] !== (other === number));
  entry.ondblclick = () => {
    const wasAlone = isShown.every((shown, other) => shown === (other === number));
    filter((other) => wasAlone || other === number);
  };
  element("legend").append(entry);
}

function listenToPointer() {
  let grip;
  let pressed;
  plot.onclick = (event) => {
    const wasDragged =
      Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 3;
    const picked = wasDragged ? undefined : hover(event);
    if (picked !== undefined && parent !== window) parent.postMessage(idOf(points[picked]), "*");
  };
  plot.onpointerdown = (event) => {
    grip = pressed = event;
    plot.setPointerCapture(event.pointerId);
    hover(event);
  };
  plot.onpointermove = (event) => {
    if (grip === undefined) return hover(event);
    if (event.pointerId !== grip.pointerId) return;
    pan(event.clientX - grip.clientX, event.clientY - grip.clientY);
    grip = event;
  };
  plot.onlostpointercapture = () => {
    grip = undefined;
  };
  plot.onmouseleave = () => showTip(undefined);
  plot.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40);
    zoom(2 ** (-pixels / 300), event);
  };
}

function listenToKeysAndButtons() {
  const keys = new Map([
    ["ArrowLeft", () => pan(60, 0)],
    ["ArrowRight", () => pan(-60, 0)],
    ["ArrowUp", () => pan(0, 60)],
    ["ArrowDown", () => pan(0, -60)],
    ["+", () => zoom(2)],
    ["-", () => zoom(0.5)],
  ]);
  plot.onkeydown = (event) => {
    if (!keys.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys.get(event.key)();
  };
  element("zoom-in").onclick = keys.get("+");
  element("zoom-out").onclick = keys.get("-");
  element("reset").onclick = () => {
    Object.assign(view, { x: home.x.middle, y: home.y.middle, zoom: 1 });
    filter(() => true);
  };
}

element("title").textContent = about.title;
element("subtitle").textContent = about.subtitle;
element("legend").hidden = element("legend-help").hidden = !about.hasLegend;
about.groups.forEach(addLegendEntry);
filter(() => true);
listenToPointer();
listenToKeysAndButtons();
window.onmessage = ({ source, data }) => source === parent && mark(data);
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  for (const [group, entry] of [...element("legend").children].entries()) {
    entry.firstChild.replaceWith(markerOf(about.groups[group], 10));
  }
  redraw();
};
new ResizeObserver(redraw).observe(plot);
