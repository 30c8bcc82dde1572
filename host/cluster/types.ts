// What an embedder sees of the cluster. Nothing here names a type of NATS's, whose packages may not be installed.

/** The `cluster` field of `mortise.yaml`. */
export interface ClusterSettings {
  /** Clusters with different names share a NATS account and nothing else. By default, `mortise`. */
  name?: string
  /** How long a node that has gone quiet keeps its `single` plugins. The first node to start fixes it for all. */
  lease?: number | string
  /** The copies that JetStream keeps: by default 3 on a cluster of servers, and otherwise 1. */
  replicas?: number
  /** A `.creds` file, or a file with an NKey's seed. */
  credentials?: string
  /** Paths of PEM files. With any of them, or a `tls://` URL, a server without TLS is refused. */
  tls?: { ca?: string; cert?: string; key?: string }
}

export interface ClusterOptions extends ClusterSettings {
  /** URLs of NATS servers, in a list or joined by commas. One may hold `user:password@` or `token@`. */
  servers: string | string[]
  /** What this node is shown as. By default, the machine's name and the process's id. */
  node?: string
  /** It uses the cluster, but takes none of its work and changes none of its plugins. */
  visitor?: boolean
}

export interface ClusterNode {
  id: string
  name: string
  /** It is the node that was asked. */
  self: boolean
  /** When it joined, in milliseconds since 1970. */
  since: number
  plugins: { name: string; version: string; state: string }[]
}

/** The names of the plugins in a project's file. */
export interface Listed {
  file: string
  plugins: string[]
}

/** A host's part in a cluster. */
export interface Cluster {
  /** The nodes that answer just now, the oldest first. */
  nodes(): Promise<ClusterNode[]>
  /** The plugins that the cluster has, whether or not a node is running them. */
  plugins(): { name: string; version: string }[]
  /**
   * From now on, runs the plugins that other nodes load too. Load this node's own first.
   * What `project` has listed before and now does not, leaves the cluster with the last node that loaded it.
   */
  adopt(project?: Listed): Promise<void>
}
