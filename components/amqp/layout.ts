import type { GraphEdge, GraphNode } from "./graph.ts";

export const NODE_WIDTH = 216;
/** The level part of an edge before its end, which carries its label. */
export const LABEL_WIDTH = 128;
const COLUMN_WIDTH = NODE_WIDTH + LABEL_WIDTH + 56;
const NODE_HEIGHT = 48;
const LINE_HEIGHT = 16;
const PORT_HEIGHT = 22;
const GAP = 12;

export interface PlacedNode extends GraphNode {
  x: number;
  y: number;
  height: number;
}

export interface PlacedEdge extends GraphEdge {
  path: string;
  /** Where it ends. */
  x: number;
  y: number;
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

function pathOf(from: PlacedNode, x: number, y: number): string {
  const [startX, startY, levelX] = [from.x + NODE_WIDTH, from.y + from.height / 2, x - LABEL_WIDTH];
  const bend = Math.max(Math.abs(levelX - startX) / 2, 28);
  return `M${startX} ${startY}C${startX + bend} ${startY} ${levelX - bend} ${y} ${levelX} ${y}H${x}`;
}

/** Lays the graph out as trees from left to right, each node beside the middle of what it leads to. */
export function layOut(
  nodes: readonly GraphNode[],
  edges: readonly GraphEdge[],
): { nodes: PlacedNode[]; edges: PlacedEdge[]; width: number; height: number } {
  const columns = columnsOf(nodes, edges);
  const columnOf = (id: string): number => columns.get(id) ?? 0;
  const into = (id: string): GraphEdge[] => edges.filter(({ to }) => to === id);
  // A cycle's edge back to the first column needs room for its label.
  const left = nodes.some(({ id }) => columnOf(id) === 0 && into(id).length > 0) ? COLUMN_WIDTH - NODE_WIDTH : 0;
  const placed = new Map<string, PlacedNode>();
  let bottom = 0;
  const place = (node: GraphNode): PlacedNode => {
    const hasThirdLine = node.queue?.deadLetter || node.exchange?.dropped;
    const height = Math.max(NODE_HEIGHT + (hasThirdLine ? LINE_HEIGHT : 0), into(node.id).length * PORT_HEIGHT);
    const top = bottom;
    const own = { ...node, x: left + columnOf(node.id) * COLUMN_WIDTH, y: top, height };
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
        return { ...edge, x, y: portY, path: pathOf(nodeOf(edge.from), x, portY) };
      }),
  );
  const width = Math.max(0, ...[...placed.values()].map(({ x }) => x + NODE_WIDTH));
  return { nodes: [...placed.values()], edges: placedEdges, width, height: Math.max(bottom - GAP, 0) };
}
