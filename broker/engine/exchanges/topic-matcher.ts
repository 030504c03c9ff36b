import { wordsOf } from "../../../contract/routing.ts";
import type { Binding } from "../../../domain/amqp/exchange.ts";
import type { Address, Matcher } from "./matcher.ts";

/** One word of one or more patterns. */
interface PatternNode {
  word: string;
  parent: PatternNode | undefined;
  children: Map<string, PatternNode>;
  /** Those whose pattern ends here. */
  bindings: Set<Binding>;
}

function newNode(word: string, parent?: PatternNode): PatternNode {
  return { word, parent, children: new Map(), bindings: new Set() };
}

/** Adds a node, and each `#` after it, since that may stand for no word. */
function reach(nodes: Set<PatternNode>, first: PatternNode | undefined): void {
  for (let node = first; node && !nodes.has(node); node = node.children.get("#")) nodes.add(node);
}

/** A tree of the patterns' words. A key follows all fitting branches at once, so `#.#.#` causes no backtracking. */
export class TopicMatcher implements Matcher {
  private readonly root = newNode("");

  add(binding: Binding): void {
    let node = this.root;
    for (const word of wordsOf(binding.routingKey)) {
      const child = node.children.get(word) ?? newNode(word, node);
      node.children.set(word, child);
      node = child;
    }
    node.bindings.add(binding);
  }

  remove(binding: Binding): void {
    let node: PatternNode | undefined = this.root;
    for (const word of wordsOf(binding.routingKey)) node = node?.children.get(word);
    node?.bindings.delete(binding);
    for (; node?.parent && node.bindings.size + node.children.size === 0; node = node.parent) {
      node.parent.children.delete(node.word);
    }
  }

  match({ routingKeys }: Address, found: Binding[]): void {
    for (const key of routingKeys) {
      for (const node of this.endsOf(key)) for (const binding of node.bindings) found.push(binding);
    }
  }

  private endsOf(key: string): Set<PatternNode> {
    let nodes = new Set<PatternNode>();
    reach(nodes, this.root);
    for (const word of wordsOf(key)) {
      const next = new Set<PatternNode>();
      for (const node of nodes) {
        if (node.word === "#") reach(next, node);
        reach(next, node.children.get(word));
        reach(next, node.children.get("*"));
      }
      nodes = next;
    }
    return nodes;
  }
}
