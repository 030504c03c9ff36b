import { addColumn, createTable, type Migration } from "./migration.ts";

export const amqp: Migration = {
  name: "0012-amqp",
  steps: [
    addColumn("topic_groups", "queue", "MEDIUMTEXT"),
    createTable(
      "topology",
      `topic_id INT NOT NULL, kind ENUM('exchange','binding','stream','policy','settings') NOT NULL,
      name VARBINARY(255) NOT NULL, revision BIGINT NOT NULL, definition MEDIUMTEXT,
      source VARBINARY(255), destination VARBINARY(513), deleted_at BIGINT,
      PRIMARY KEY (topic_id, kind, name), KEY by_revision (topic_id, revision), KEY by_source (topic_id, source),
      KEY by_destination (topic_id, destination), KEY by_deletion (deleted_at)`,
    ),
    createTable("queue_bytes", "group_id INT PRIMARY KEY, bytes BIGINT NOT NULL"),
    createTable(
      "dropped_messages",
      `topic_id INT NOT NULL, exchange VARBINARY(255) NOT NULL, total BIGINT NOT NULL, last_at BIGINT NOT NULL,
      last_key VARBINARY(255) NOT NULL, PRIMARY KEY (topic_id, exchange)`,
    ),
    createTable("amqp_nodes", "id VARBINARY(36) PRIMARY KEY, seen_at BIGINT NOT NULL"),
    createTable(
      "amqp_connections",
      `id VARBINARY(36) PRIMARY KEY, node_id VARBINARY(36) NOT NULL, topic_name VARBINARY(512) NOT NULL,
      consumer VARBINARY(255) NOT NULL, description MEDIUMTEXT NOT NULL, KEY by_node (node_id)`,
    ),
    createTable(
      "queue_consumers",
      `id BIGINT AUTO_INCREMENT PRIMARY KEY, group_id INT NOT NULL, node_id VARBINARY(36) NOT NULL,
      connection_id VARBINARY(36) NOT NULL, exclusive BOOLEAN NOT NULL,
      KEY by_group (group_id, id), KEY by_holder (node_id, connection_id)`,
    ),
    createTable(
      "exclusive_queues",
      `group_id INT PRIMARY KEY, node_id VARBINARY(36) NOT NULL, connection_id VARBINARY(36) NOT NULL,
      KEY by_holder (node_id, connection_id)`,
    ),
  ],
};
