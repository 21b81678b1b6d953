const theme = JSON.parse(document.getElementById("theme").textContent);
// `ast` makes Vega interpret its expressions, since the page's policy forbids eval.
const options = { actions: false, renderer: "svg", ast: true, config: theme, mode: "vega-lite" };

for (const chart of document.querySelectorAll(".chart")) {
  const specification = JSON.parse(chart.nextElementSibling.textContent);
  vegaEmbed(chart, specification, options).then(
    () => (chart.dataset.state = "drawn"),
    (error) => {
      chart.dataset.state = "failed";
      chart.textContent = `This chart could not be drawn: ${error.message}`;
    },
  );
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
