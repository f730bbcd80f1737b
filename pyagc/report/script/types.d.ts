// What pyagc/report/payload.py writes into the page.

/** Whole numbers of `width` bytes each, little-endian, in base64. */
export interface Packed {
  width: number;
  bytes: string;
}

export interface PackedLists {
  counts: Packed;
  items: Packed;
}

export interface Trait {
  column: string;
  /** The page's column that holds the nodes' own values, if it has one. */
  source: string | null;
  kind: string;
  value: string;
  measure: string;
  inside: number;
  overall: number;
  figures: [string, string];
}

/** A cluster as it was when the page was written. Of many, only the largest have traits. */
export interface Described {
  number: number;
  name: string;
  given: boolean;
  stability: number;
  leftovers?: boolean;
  traits?: Trait[];
  typical?: number[];
}

export interface PackedLevel {
  owners: number[];
  next: number;
  clusters: Described[];
  confidence: Packed;
  runnerUp: Packed;
}

export interface PackedColumn {
  name: string;
  kind: string;
  values: string[];
  codes: Packed;
  /** False for what only serves to explain a node, such as its notable features. */
  own: boolean;
}

export interface Payload {
  total: number;
  ids: string[];
  wholeIds: boolean;
  nameColumn: string | null;
  textColumn: string | null;
  grid: number;
  x: Packed;
  y: Packed;
  degrees: Packed;
  neighbors: PackedLists;
  similar: PackedLists;
  memberships: (PackedLists & { strengths: Packed }) | null;
  atoms: Packed;
  atomSizes: number[];
  links: [number, number, number][];
  weighted: boolean;
  levels: PackedLevel[];
  level: number;
  columns: PackedColumn[];
  earlierEdits: string[] | null;
  editsVersion: number;
  doubtful: number;
  colors: string[];
  shapes: string[];
}

export type Edit =
  | { op: "rename"; level: number; names: Record<string, string> }
  | { op: "merge"; level: number; clusters: number[] }
  | { op: "split"; level: number; cluster: number; into: "next_level"; parts: number[] }
  | { op: "move"; level: number; nodes: (string | number)[]; to: number; within: number };

export interface Cluster {
  number: number;
  name: string;
  given: boolean;
  size: number;
  /** What was known of it, or null once a merge has outdated that. */
  described: Described | null;
}

export interface Place {
  level: number;
  node: number | null;
  cluster: number | null;
  other: number | null;
  color: string;
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}
