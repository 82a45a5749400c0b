// Figures without WebGL, for saving and for browsers that lack it. Plotly would put WebGL traces, 3-D scenes
// and heat maps in an SVG as bitmaps, so they are rewritten as traces that it draws with paths.

const MOST_WITHOUT_WEBGL = 3000;
const SAVED = { width: 900, height: 620 };
const ARRAYS = {
  f4: Float32Array, f8: Float64Array,
  i1: Int8Array, i2: Int16Array, i4: Int32Array,
  u1: Uint8Array, u2: Uint16Array, u4: Uint32Array,
};

/** A plain, flat array, from a list or from the base 64 in which Python's Plotly writes NumPy's arrays. */
function listed(values) {
  if (!values?.bdata) return Array.from(values ?? []).flat();
  const bytes = Uint8Array.from(atob(values.bdata), (letter) => letter.charCodeAt(0));
  return Array.from(new ARRAYS[values.dtype](bytes.buffer));
}

const isOfSamples = (trace) => trace.mode === "markers" && Boolean(trace.customdata ?? trace.hovertemplate);

/** A 3-D scene as its camera sees it, inside the edges of its cube. The axes must have ranges. */
function flattened({ data, layout: { scene, ...layout } }) {
  const cross = (a, b) => [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
  const unit = (a) => a.map((part) => part / Math.hypot(...a));
  const { eye, up = { x: 0, y: 0, z: 1 } } = scene.camera;
  const [toward, axes] = [[eye.x, eye.y, eye.z], [scene.xaxis, scene.yaxis, scene.zaxis]];
  const right = unit(cross([up.x, up.y, up.z], toward));
  const seen = (points) => {
    const along = (way) => points.map((point) => point && point.reduce((sum, part, i) => sum + part * way[i], 0));
    return { type: "scatter", x: along(right), y: along(unit(cross(toward, right))) };
  };
  const inCube = (value, { range: [low, high] }) => (value - low) / (high - low) - 0.5;
  const points = data.map(({ z, ...trace }) => {
    const columns = [trace.x, trace.y, z].map(listed);
    const places = columns[0].map((x, row) => (x === null ? null : axes.map((axis, i) => inCube(columns[i][row], axis))));
    return { ...trace, ...seen(places), marker: { ...trace.marker, size: (isOfSamples(trace) ? 2.2 : 1) * trace.marker.size } };
  });
  const far = toward.map((part) => (part > 0 ? -0.5 : 0.5));
  const moved = (corner, i, to = -corner[i]) => corner.with(i, to);
  const walls = [0, 1, 2].flatMap((i) => {
    const j = (i + 1) % 3;
    return [far, moved(far, i), moved(moved(far, i), j), moved(far, j), far, null];
  });
  const beside = [0, 1, 2].map((i) => moved(moved(far, i, 0), i ? 0 : 1).map((part) => 1.2 * part));
  const quiet = { showlegend: false, hoverinfo: "skip" };
  const frame = { ...seen(walls), ...quiet, mode: "lines", line: { color: "#808A94", width: 1 } };
  const titles = { ...seen(beside), ...quiet, mode: "text", cliponaxis: false, text: axes.map((axis) => axis.title.text) };
  const plane = { xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: "x" } };
  return { data: [frame, ...points, titles], layout: { ...layout, ...plane } };
}

/** A heat map as one bar for each cell. Changes the layout if the axes had names for ticks. */
function tiled(trace, layout) {
  const z = listed(trace.z);
  const height = trace.z.shape ? parseInt(trace.z.shape) : trace.z.length;
  const width = z.length / height;
  for (const name of ["x", "y"].filter((name) => trace[name])) {
    const ticktext = listed(trace[name]);
    layout[`${name}axis`] = { ...layout[`${name}axis`], type: "linear", ticktext, tickvals: [...ticktext.keys()] };
  }
  return {
    type: "bar", showlegend: false, width: 0.97,
    x: z.map((_, i) => i % width), y: z.map(() => 0.97), base: z.map((_, i) => Math.floor(i / width) - 0.485),
    marker: { color: z, colorscale: trace.colorscale, cmin: trace.zmin, cmax: trace.zmax, line: { width: 0 } },
    texttemplate: trace.texttemplate?.replaceAll("%{z", "%{marker.color"), text: trace.text && listed(trace.text),
    textposition: trace.texttemplate ? "inside" : "none", insidetextanchor: "middle",
  };
}

/**
 * Hiding a class also hides its centroid and its name. A trace for each would slow every redraw, so all classes
 * share one, whose `meta.classes` says whose each point is.
 */
function followingLegend({ data, layout }) {
  const hidden = new Set(data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.legendgroup));
  hidden.delete(undefined);
  if (!hidden.size) return { data, layout };
  const thinned = (trace) => ({ ...trace, x: listed(trace.x).map((x, i) => (hidden.has(trace.meta.classes[i]) ? null : x)) });
  return {
    data: data.map((trace) => (trace.meta?.classes ? thinned(trace) : trace)),
    layout: { ...layout, annotations: (layout.annotations ?? []).filter((note) => !hidden.has(note.name)) },
  };
}

function withoutWebGL(figure) {
  if (figure.layout.scene) return flattened(figure);
  return { ...figure, data: figure.data.map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace)) };
}

/** The PNG has four pixels each way for each of the figure's. */
function save(figure, format, filename) {
  const { data, layout: given } = withoutWebGL(followingLegend(figure));
  const layout = { ...given, barmode: given.barmode ?? "overlay" };
  const paths = data.map((trace) => (trace.type === "heatmap" ? tiled(trace, layout) : trace));
  const height = Math.max(layout.height ?? 0, SAVED.height + (layout.meta?.legend_height ?? 0));
  const size = { width: SAVED.width, height, scale: format === "png" ? 4 : 1 };
  return Plotly.downloadImage({ data: paths, layout }, { format, filename, ...size });
}

let webGL;
function hasWebGL() {
  if (webGL === undefined) {
    const context = document.createElement("canvas").getContext("webgl");
    context?.getExtension("WEBGL_lose_context")?.loseContext();
    webGL = Boolean(context);
  }
  return webGL;
}

/** The figure as this browser can draw it, and a note if that leaves something out. */
function drawable(figure) {
  if (!figure.data.some(({ type }) => type === "scattergl" || type === "scatter3d") || hasWebGL()) return [figure, ""];
  const { data, layout } = withoutWebGL(figure);
  const count = (traces) => traces.filter(isOfSamples).reduce((sum, trace) => sum + listed(trace.x).length, 0);
  const step = Math.ceil(count(data) / MOST_WITHOUT_WEBGL);
  const thinned = data.map((trace) => {
    if (!isOfSamples(trace)) return trace;
    const own = Math.min(step, Math.ceil(listed(trace.x).length / 10)); // A small class keeps some points.
    const some = (name) => [name, listed(trace[name]).filter((_, i) => i % own === 0)];
    return { ...trace, ...Object.fromEntries(["x", "y", "customdata", "text"].filter((name) => trace[name]).map(some)) };
  });
  const [some, all] = [thinned, data].map((traces) => count(traces).toLocaleString("en"));
  const losses = [step > 1 && `a sample of ${some} of the ${all} points is drawn`, figure.layout.scene && "the view cannot be turned"];
  const said = losses.filter(Boolean).join(", and ");
  return [{ data: thinned, layout }, said && `This browser has no WebGL, so ${said}.`];
}
