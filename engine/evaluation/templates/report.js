const data = JSON.parse(document.getElementById("data").textContent);
const texts = new Map(data.texts);

// Users' text is only ever set as textContent, so it cannot become markup.
function showPair({ ids, rating, score, kind }) {
  const reader = document.getElementById("reader");
  reader.className = kind.split(" ")[0];
  reader.querySelector(".verdict").textContent =
    `rated ${rating.toFixed(2)} · scored ${score.toFixed(3)} · ${kind}`;
  reader.querySelectorAll("blockquote").forEach((quote, side) => {
    quote.querySelector("cite").textContent = ids[side];
    quote.querySelector("span").textContent = texts.get(ids[side]) ?? "";
  });
}

function connectScatter(view, spec) {
  const showWorstMiss = () => {
    const model = view.signal("model");
    const scored = spec.data.values.filter((point) => point.scores[model] !== null);
    const misses = scored.filter((point) => view.signal("kinds")[point.verdicts[model]] === "miss");
    const top = (misses.length ? misses : scored).reduce((a, b) => (b.rating > a.rating ? b : a));
    showPair({ ...top, score: top.scores[model], kind: view.signal("kinds")[top.verdicts[model]] });
  };
  view.addEventListener("pointerover", (_, item) => item?.datum?.ids && showPair(item.datum));
  document.getElementById("model")?.addEventListener("change", (event) => {
    view.signal("model", event.target.selectedIndex).runAsync().then(showWorstMiss);
  });
  showWorstMiss();
}

async function draw(element) {
  const name = element.dataset.chart;
  const { view } = await vegaEmbed(element, data.charts[name], {
    renderer: "svg",
    actions: { export: true, source: false, compiled: false, editor: false },
    downloadFileName: name,
    scaleFactor: 3,
  });
  if (name === "scatter") connectScatter(view, data.charts[name]);
}

const drawn = Promise.all([...document.querySelectorAll("[data-chart]")].map(draw));
