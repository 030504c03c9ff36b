import type { GraphEdge, GraphNode } from "./graph.ts";

/** In pixels. A column is as wide as its longest text needs, within these bounds. */
const NODE_WIDTH = { least: 216, most: 352, padding: 64, character: 7.2 };
/** The level part of an edge before its end, which carries its label. */
const LABEL_WIDTH = { least: 128, most: 228, padding: 12, character: 7.2 };
const BEND_WIDTH = 56;
const NODE_HEIGHT = 48;
const LINE_HEIGHT = 16;
const PORT_HEIGHT = 22;
const GAP = 12;

export interface PlacedNode extends GraphNode {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface PlacedEdge extends GraphEdge {
  path: string;
  /** Where it ends. */
  x: number;
  y: number;
  labelWidth: number;
}

function widthFor(texts: readonly string[], { least, most, padding, character }: typeof NODE_WIDTH): number {
  return Math.min(Math.max(least, ...texts.map(({ length }) => Math.ceil(length * character) + padding)), most);
}

/** Each node stands one column after the last of its sources. An edge that closes a cycle does not count. */
function columnsOf(nodes: readonly GraphNode[], edges: readonly GraphEdge[]): Map<string, number> {
  const columns = new Map<string, number>();
  const open = new Set<string>();
  const columnOf = (id: string): number => {
    if (open.has(id)) return -1;
    if (!columns.has(id)) {
      open.add(id);
      columns.set(id, Math.max(-1, ...edges.filter(({ to }) => to === id).map(({ from }) => columnOf(from))) + 1);
      open.delete(id);
    }
    return columns.get(id) ?? 0;
  };
  for (const { id } of nodes.toReversed()) columnOf(id);
  return columns;
}

function pathOf(from: PlacedNode, x: number, y: number, labelWidth: number): string {
  const [startX, startY, levelX] = [from.x + from.width, from.y + from.height / 2, x - labelWidth];
  const bend = Math.max(Math.abs(levelX - startX) / 2, 28);
  return `M${startX} ${startY}C${startX + bend} ${startY} ${levelX - bend} ${y} ${levelX} ${y}H${x}`;
}

interface Column {
  x: number;
  width: number;
  labelWidth: number;
}

/** From left to right. Even the first has room for labels if a cycle leads back to it. */
function measureColumns(columns: readonly GraphNode[][], into: (id: string) => GraphEdge[]): Column[] {
  let right = 0;
  return columns.map((nodes) => {
    const labels = nodes.flatMap(({ id }) => into(id)).map((edge) => edge.labels.join(", "));
    const labelWidth = widthFor(labels, LABEL_WIDTH);
    const width = widthFor(
      nodes.map(({ name }) => name),
      NODE_WIDTH,
    );
    const x = labels.length > 0 ? right + BEND_WIDTH + labelWidth : right;
    right = x + width;
    return { x, width, labelWidth };
  });
}

/** Lays the graph out as trees from left to right, each node beside the middle of what it leads to. */
export function layOut(
  nodes: readonly GraphNode[],
  edges: readonly GraphEdge[],
): { nodes: PlacedNode[]; edges: PlacedEdge[]; width: number; height: number } {
  const columns = columnsOf(nodes, edges);
  const columnOf = (id: string): number => columns.get(id) ?? 0;
  const into = (id: string): GraphEdge[] => edges.filter(({ to }) => to === id);
  const inColumns = Array.from({ length: Math.max(-1, ...columns.values()) + 1 }, (_, column) =>
    nodes.filter(({ id }) => columnOf(id) === column),
  );
  const measures = measureColumns(inColumns, into);
  const measureOf = (id: string): Column => measures[columnOf(id)] as Column;
  const placed = new Map<string, PlacedNode>();
  let bottom = 0;
  const place = (node: GraphNode): PlacedNode => {
    const hasThirdLine = node.queue?.deadLetter || node.exchange?.dropped;
    const height = Math.max(NODE_HEIGHT + (hasThirdLine ? LINE_HEIGHT : 0), into(node.id).length * PORT_HEIGHT);
    const top = bottom;
    const { x, width } = measureOf(node.id);
    const own = { ...node, x, y: top, width, height };
    placed.set(node.id, own);
    for (const next of nodes.filter(({ id }) => into(id).some(({ from }) => from === node.id))) {
      if (!placed.has(next.id) && columnOf(next.id) === columnOf(node.id) + 1) place(next);
    }
    own.y = Math.max(top, (top + bottom - GAP - height) / 2);
    bottom = Math.max(bottom, top + height + GAP);
    return own;
  };
  for (const node of nodes.toSorted((a, b) => columnOf(a.id) - columnOf(b.id))) if (!placed.has(node.id)) place(node);

  const nodeOf = (id: string): PlacedNode => placed.get(id) as PlacedNode;
  const placedEdges = [...placed.values()].flatMap(({ id, x, y, height }) =>
    into(id)
      .sort((a, b) => nodeOf(a.from).y - nodeOf(b.from).y)
      .map((edge, index, { length }) => {
        const portY = y + (height * (index + 0.5)) / length;
        const { labelWidth } = measureOf(id);
        return { ...edge, x, y: portY, labelWidth, path: pathOf(nodeOf(edge.from), x, portY, labelWidth) };
      }),
  );
  const width = Math.max(0, ...[...placed.values()].map((node) => node.x + node.width));
  return { nodes: [...placed.values()], edges: placedEdges, width, height: Math.max(bottom - GAP, 0) };
}
