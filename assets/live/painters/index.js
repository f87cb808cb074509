// Each kind of layout has a painter. It returns `under(x, y)`, what is at a point; `place(state)`, where a state is
// drawn: { x, y, size } by its centre, or null; and `spots()`, the { x, y } of all that can be pointed at.

import { barsAspect, paintBars } from "./bars.js";
import { graphAspect, paintGraph } from "./graph.js";
import { gridAspect, paintGrid } from "./grid.js";
import { heatmapsAspect, paintHeatmaps } from "./heatmaps.js";
import { paintPanels, panelsAspect } from "./panels.js";
import { paintPlots, plotsAspect } from "./plots.js";

export const PAINTERS = { grid: paintGrid, taxi: paintGrid, panels: paintPanels, bars: paintBars, graph: paintGraph, plots: paintPlots, heatmaps: paintHeatmaps };
const ASPECTS = { grid: gridAspect, taxi: gridAspect, panels: panelsAspect, bars: barsAspect, graph: graphAspect, plots: plotsAspect, heatmaps: heatmapsAspect };

export const aspectOf = (layout) => ASPECTS[layout.kind](layout);
