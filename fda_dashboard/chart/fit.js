// Adapts a figure to the room, the theme and the browser that it is shown in.

const NARROW = 560;
const SMALL_TYPE = 420;
const LEGEND_LINE = 19;
const CAPTION = 72;
const LEAST_HEIGHT = 240;
const GREY = "#808A94";

const ruler = document.createElement("canvas").getContext("2d");
const widest = (texts, size) => {
  ruler.font = `${size}px "Source Sans", sans-serif`;
  return texts.flatMap((text) => String(text).split("<br>")).reduce((most, text) => Math.max(most, ruler.measureText(text).width), 0);
};

function template({ ink, paper, font }) {
  const axis = { linecolor: GREY, gridcolor: "rgba(128,138,148,0.15)", title: { standoff: 8 }, ticklabelstandoff: 2 };
  const outlined = [{ marker: { line: { color: ink } } }];
  return {
    data: { scatter: outlined, scattergl: outlined },
    layout: {
      font: { family: font, size: 12, color: ink },
      paper_bgcolor: paper, plot_bgcolor: paper, xaxis: axis, yaxis: axis,
      hoverlabel: { bgcolor: paper, bordercolor: GREY, font: { family: font, color: ink } },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: GREY, activecolor: "#2F8FCB" },
      newselection: { line: { color: GREY } },
    },
  };
}

/** A legend goes below the plot when beside or above it there is no room. The figure grows by its height. */
function placeLegend({ data, layout }) {
  const entries = data.filter((trace) => trace.showlegend !== false && trace.name && !trace.legend);
  if (layout.showlegend === false || !entries.length) return;
  const legend = layout.legend ?? {};
  const names = entries.map((trace) => String(trace.name));
  const share = layout.xaxis2?.domain ? 0.12 : 0.25;
  const size = layout.width < SMALL_TYPE ? 12 : Math.min(14, legend.font?.size ?? 12);
  const line = LEGEND_LINE + 1.5 * (size - 12) + 16 * Math.max(...names.map((name) => name.split("<br>").length - 1));
  const fitsBeside = 50 + widest(names, legend.font?.size ?? 12) < share * layout.width && names.length * line < layout.height - 50;
  if (layout.width >= NARROW && (legend.orientation === "h" ? legend.yref !== "container" : fitsBeside)) return;

  // Plotly sets entries in one row if it can, and otherwise in columns as wide as the widest.
  const room = layout.width - 20;
  const breadth = (some) => 45 + widest(some, size);
  const isOneRow = names.reduce((sum, name) => sum + breadth([name]), 0) < room;
  const rows = isOneRow ? 1 : Math.ceil(names.length / Math.max(1, Math.floor(room / breadth(names))));
  const height = 10 + line * rows;
  const below = { orientation: "h", xref: "container", x: 0, xanchor: "left", yref: "container", y: 0, yanchor: "bottom" };
  layout.legend = { ...legend, ...below, maxheight: 10000, tracegroupgap: 0, font: { size } };
  layout.height += height - (layout.meta?.legend_height ?? 0);
  layout.meta = { legend_height: height };
}

/** By how much to shorten a figure so that it, and its caption if possible, end within `room` pixels. */
function excessHeight(layout, room) {
  const height = (layout.height ?? 0) - (layout.meta?.legend_height ?? 0);
  const rows = (layout.yaxis?.ticktext ? listed(layout.yaxis.ticktext) : []).join("<br>").split("<br>").length;
  const least = Math.max(LEAST_HEIGHT, 0.6 * height, 70 + 12 * rows);
  if (room < least) return 0; // It will take scrolling anyway.
  // In steps, so that a small shift of what is above does not redraw it.
  const fitted = 10 * Math.floor(Math.max(room - CAPTION, Math.min(room, least + CAPTION)) / 10);
  return Math.max(0, height - fitted);
}

function inTwoLines(text) {
  if (text.length <= 12 || /<br>|&/.test(text)) return text;
  const half = Math.ceil(text.length / 2);
  const gaps = [...text.matchAll(/[ _-]/g)].map(({ index }) => index + 1);
  const [gap] = gaps.sort((a, b) => Math.abs(a - half) - Math.abs(b - half));
  return gap ? `${text.slice(0, gap)}<br>${text.slice(gap)}` : text;
}

function makeNarrow(figure) {
  const { layout } = figure;
  for (const axis of [layout.xaxis, layout.yaxis].filter((axis) => axis && layout.width < SMALL_TYPE)) {
    if (axis.title?.font) axis.title.font.size = 13;
    if (axis.title?.text?.length > 40) axis.title.text = inTwoLines(axis.title.text);
    if (axis.tickfont?.size > 12) axis.tickfont.size = 12;
  }
  if (layout.yaxis?.ticktext) {
    layout.yaxis.ticktext = listed(layout.yaxis.ticktext).map(String).map(inTwoLines);
    layout.yaxis.tickfont = { size: Math.min(10, layout.yaxis.tickfont?.size ?? 10) };
  }
  // Slanted names would hang over the right edge, and take their room from the plot.
  const isMatrix = figure.data[0]?.type === "heatmap";
  const names = listed(layout.xaxis?.ticktext);
  if (isMatrix && names.length) {
    const column = Math.max(leastWidth(figure), layout.width - 130) / names.length;
    layout.xaxis.tickangle = 2 + widest(names, layout.xaxis.tickfont?.size ?? 12) > column ? 90 : 0;
  }
  if (layout.yaxis?.scaleanchor && innerWidth < NARROW) layout.height = Math.min(layout.height, layout.width + 20);
  if (layout.xaxis2?.domain?.[0] > 0) {
    layout.xaxis.domain = layout.xaxis2.domain = [0, 1];
    [layout.yaxis.domain, layout.yaxis2.domain] = [[0.55, 1], [0, 0.45]];
    layout.height += 300;
  }
  const side = layout.width < SMALL_TYPE ? 0.58 : 0.75;
  if (layout.scene) Object.assign(layout.scene, { aspectmode: "manual", aspectratio: { x: side, y: side, z: side } });
  // Names were placed among the points for a wider plot, and the legend has them all.
  if (layout.showlegend) figure.data = figure.data.filter((trace) => !trace.uid?.startsWith("names"));
}

/** The least width of the plot area. A chart that cannot give it scrolls sideways. */
function leastWidth({ data, layout }) {
  const counts = data.some((trace) => trace.type === "heatmap") && data.find((trace) => trace.mode === "text");
  const cell = counts ? Math.max(11, 3 + widest(listed(counts.text), counts.textfont?.size ?? 12)) : 0;
  const labelled = data.find((trace) => trace.type === "heatmap" && trace.texttemplate);
  return Math.max(innerWidth < NARROW ? 270 : 0, cell * listed(layout.xaxis?.tickvals).length, 38 * listed(labelled?.x).length);
}
