// The component: Streamlit calls the default export with each new figure, and on a change of theme.

const PRINT = { ink: "#1c2630", paper: "white", font: "Helvetica, Arial, sans-serif" };
const IS_TOUCH = matchMedia("(pointer: coarse)").matches;
const charts = new WeakMap();
// What the visitor did to a figure, by its `uirevision`. Plotly's own memory of that ends when the
// figure brings new ranges, or moves to another tab.
const memories = new Map();

function memory(kind, revision) {
  const key = `${kind} ${revision}`;
  if (revision !== undefined && !memories.has(key)) memories.set(key, new Map());
  return memories.get(key) ?? new Map();
}

const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const nameOf = (trace) => trace.legendgroup ?? trace.name;

/**
 * Markers smooth their own edges, so the multisampling that Plotly asks for on a plane only doubles the time
 * of drawing them in software. It has no option to turn that off.
 */
function withoutMultisampling(draw) {
  const canvas = HTMLCanvasElement.prototype;
  const { getContext } = canvas;
  canvas.getContext = function (kind, options) {
    return getContext.call(this, kind, this.matches(".gl-canvas") ? { ...options, antialias: false } : options);
  };
  try {
    return draw();
  } finally {
    canvas.getContext = getContext;
  }
}

class Chart {
  extraWidth = 0;
  reported = JSON.stringify({ zoom: {}, hidden: [] });
  work = Promise.resolve();

  constructor(parent) {
    this.root = add(parent, "div", { className: "chart" });
    const header = add(this.root, "header");
    this.title = add(header, "p", { className: "chart-title" });
    for (const format of ["SVG", "PNG"]) {
      add(header, "button", { textContent: format, ariaLabel: `Download ${format}`, title: `Download ${format}`, onclick: () => this.save(format.toLowerCase()) });
    }
    this.frame = add(this.root, "div", { className: "chart-frame" });
    this.plot = add(this.frame, "div");
    this.note = add(this.root, "p", { className: "chart-note" });
    this.page = parent.closest("[data-testid=stMain]");
    this.watcher = new ResizeObserver(() => (this.root.clientWidth !== this.width || this.excess() !== this.cut) && this.redraw());
    // The page's content too, as what comes and goes above the chart moves it.
    for (const box of [this.root, this.page, parent.closest("[data-testid=stMainBlockContainer]")]) this.watcher.observe(box);
  }

  /** How far the chart would reach below the first screen. A phone's page is scrolled in any case. */
  excess() {
    const top = this.plot.getBoundingClientRect().top + this.page.scrollTop;
    return innerWidth < NARROW ? 0 : excessHeight(this.given.layout, innerHeight - top);
  }

  update(text) {
    const style = getComputedStyle(this.root);
    const [ink, paper, font] = ["text-color", "background-color", "font"].map((name) => style.getPropertyValue(`--st-${name}`));
    if (text === this.text && ink === this.theme.ink) return;
    Object.assign(this, { text, theme: { ink, paper, font }, given: JSON.parse(text) });
    const { layout } = this.given;
    this.zoom = memory("zoom", layout.uirevision);
    this.hidden = memory("hidden", layout.legend?.uirevision ?? layout.uirevision);
    this.followFigure(memory("frame", layout.uirevision));
    this.title.textContent = new DOMParser().parseFromString(layout.title?.text ?? "", "text/html").body.textContent;
    this.root.classList.toggle("chart-bare", !this.hasTools());
    this.reportView();
    if (!this.plot.data) this.frame.style.minHeight = `${layout.height - this.excess()}px`;
    this.redraw();
  }

  /** A setting such as δ rescales the axes, so a zoom stays on the same part of the figure, while that has points. */
  followFigure(frames) {
    let hasMoved = false;
    for (const [name, { range: to }] of Object.entries(this.given.layout).filter(([, axis]) => axis?.range)) {
      const [from, kept] = [frames.get(name), this.zoom.get(name)];
      frames.set(name, to);
      if (!from || !kept?.range || String(from) === String(to)) continue;
      kept.range = kept.range.map((end) => to[0] + ((end - from[0]) * (to[1] - to[0])) / (from[1] - from[0]));
      hasMoved = true;
    }
    if (hasMoved && !this.given.data.some((trace) => trace.customdata && this.isInView(trace))) this.zoom.clear();
  }

  isInView(trace) {
    const [x, y] = ["x", "y"].map((name) => {
      const range = this.zoom.get(`${name}axis${trace[`${name}axis`]?.slice(1) ?? ""}`)?.range;
      return listed(trace[name]).map((value) => !range || (value - range[0]) * (value - range[1]) <= 0);
    });
    return x.some((isInside, i) => isInside && y[i]);
  }

  /** Files that the server makes must show the same as those made here. */
  reportView() {
    const view = { zoom: Object.fromEntries(this.zoom), hidden: [...this.hidden.keys()].filter((name) => this.hidden.get(name)) };
    const text = JSON.stringify(view);
    if (this.given.reportsView && text !== this.reported) this.send("view", view);
    this.reported = text;
  }

  /** One drawing at a time, and only of the latest figure. */
  redraw() {
    if (this.isWaiting) return;
    this.isWaiting = true;
    this.work = this.work
      .then(() => import(new URL(this.given.library, location.href)))
      .finally(() => (this.isWaiting = false))
      .then(() => this.root.clientWidth && this.draw())
      .catch((error) => (this.note.textContent = `The chart could not be drawn: ${error.message}`));
  }

  /** The given figure, as the visitor has left it. */
  figure(width, theme) {
    const { uirevision, ...layout } = structuredClone(this.given.layout);
    Object.assign(layout, { width, height: layout.height ?? 420, template: template(theme) });
    delete layout.legend?.uirevision;
    for (const [name, change] of this.zoom) layout[name] = { ...layout[name], ...structuredClone(change) };
    const data = this.given.data.map((trace) => ({ ...trace, ...(this.hidden.get(nameOf(trace)) && { visible: "legendonly" }) }));
    return { data, layout };
  }

  async draw(triesLeft = 2) {
    if (this.width !== this.root.clientWidth) [this.width, this.extraWidth] = [this.root.clientWidth, 0];
    const [figure, note] = drawable(followingLegend(this.figure(this.width, this.theme)));
    const { layout } = figure;
    // The header has the title, since Plotly would not wrap it.
    if (layout.title) Object.assign(layout, { title: undefined, margin: { ...layout.margin, t: layout.margin?.l } });
    this.root.classList.toggle("chart-narrow", this.width < NARROW);
    layout.height -= this.cut = this.excess();
    if (this.width < NARROW) makeNarrow(figure);
    placeLegend(figure);
    layout.width += this.extraWidth;
    // On a touch screen a swipe scrolls the page, until a tool is chosen.
    layout.dragmode = this.tool ?? (IS_TOUCH ? false : (layout.dragmode ?? "zoom"));
    this.root.classList.toggle("chart-still", layout.dragmode === false);
    const isNew = !this.plot.data;
    await withoutMultisampling(() => Plotly.react(this.plot, figure.data, layout, (this.config ??= this.configuration())));
    if (isNew) this.listen();
    this.frame.style.minHeight = "";

    // Only a drawing tells how much room the ticks take. The next figure starts from it.
    const lacking = Math.ceil(leastWidth(figure) - this.plot.querySelector(".nsewdrag")?.getAttribute("width")) || 0;
    const extraWidth = layout.scene || layout.yaxis?.scaleanchor ? 0 : Math.max(0, this.extraWidth + lacking);
    const isSettled = extraWidth === this.extraWidth;
    this.extraWidth = extraWidth;
    this.root.classList.toggle("chart-wide", extraWidth > 0);
    this.note.textContent = note || (extraWidth > 20 ? "Scroll sideways for the rest." : "");
    if (!isSettled && triesLeft) return this.draw(triesLeft - 1);
    this.plot.dataset.drawings = Number(this.plot.dataset.drawings ?? 0) + 1;
  }

  /** On a touch screen a toolbar is always up, so only a picture of the samples, which is worth a zoom, has one. */
  hasTools() {
    return !IS_TOUCH || this.given.layout.uirevision !== undefined;
  }

  configuration() {
    return {
      ...this.given.config,
      doubleClick: false,
      showTips: false,
      plotGlPixelRatio: Math.min(devicePixelRatio, 2), // Plotly's 2 is four times the work on a plain screen.
      scrollZoom: false,
      displayModeBar: IS_TOUCH ? this.hasTools() : "hover",
      modeBarButtonsToRemove: [
        "toImage", "autoScale2d", "resetScale2d", "resetCameraDefault3d", "resetCameraLastSave3d",
        ...(this.given.picks && this.given.layout.dragmode === "select" ? [] : ["select2d", "lasso2d"]),
      ],
      modeBarButtonsToAdd: [{ name: "Reset the view", title: "Reset the view", icon: Plotly.Icons.home, click: () => this.reset() }],
    };
  }

  listen() {
    const pick = (points) => {
      const values = points.map(({ customdata }) => (ArrayBuffer.isView(customdata) ? [...customdata] : customdata));
      // The time makes a second pick of the same points count as a change.
      if (this.given.picks) this.send("picked", { values: values.filter((value) => value != null), time: Date.now() });
    };
    const endGesture = () => {
      if (IS_TOUCH) this.tool = undefined;
      this.redraw();
    };
    this.plot.on("plotly_click", ({ points }) => points[0]?.customdata != null && pick(points));
    this.plot.on("plotly_selected", (event) => {
      if (!event?.range && !event?.lassoPoints) return;
      pick(event.points);
      endGesture(); // Drops the outline, which would catch other points once they move.
    });
    this.plot.on("plotly_doubleclick", () => this.reset());
    this.plot.on("plotly_restyle", () => {
      for (const trace of this.plot.data.filter((trace) => nameOf(trace) && trace.showlegend !== false)) this.hidden.set(nameOf(trace), trace.visible === "legendonly");
      this.reportView();
      this.redraw();
    });
    this.plot.on("plotly_relayout", (changes) => {
      for (const [path, value] of Object.entries(changes)) {
        const [name, part = name] = path.split(".");
        if (part === "dragmode") {
          this.tool = value;
          this.root.classList.remove("chart-still");
        } else if (part === "camera") {
          this.zoom.set(name, { camera: structuredClone(value) });
        } else if (part.startsWith("range")) {
          this.zoom.set(name, { range: [...this.plot.layout[name].range], autorange: false });
          if (IS_TOUCH) endGesture();
        }
      }
      this.reportView();
    });
  }

  reset() {
    this.zoom.clear();
    this.tool = undefined;
    this.reportView();
    this.redraw();
  }

  /** On white, and at one size whatever the screen. */
  async save(format) {
    const figure = this.figure(SAVED.width, PRINT);
    placeLegend(figure);
    await save(figure, format, "figure");
  }

  remove() {
    this.watcher.disconnect();
    // A browser allows few WebGL contexts, and is slow to notice that one is no longer in use.
    const canvases = [...this.plot.querySelectorAll(".gl-canvas-context, .gl-canvas-focus, .gl-container div canvas")];
    window.Plotly?.purge(this.plot);
    for (const canvas of canvases) canvas.getContext("webgl")?.getExtension("WEBGL_lose_context")?.loseContext();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  if (!charts.has(parentElement)) charts.set(parentElement, new Chart(parentElement));
  const chart = charts.get(parentElement);
  chart.send = setStateValue;
  chart.update(new TextDecoder().decode(data));
  // Streamlit also calls this when one figure overtakes another.
  return () => parentElement.isConnected || chart.remove();
}
