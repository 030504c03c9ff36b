import { addColumn, createTable, type Migration } from "./migration.ts";

export const signIn: Migration = {
  name: "0015-sign-in",
  steps: [
    addColumn("users", "identity", "MEDIUMTEXT"),
    createTable(
      "xxl_instances",
      `instance VARBINARY(255) NOT NULL, appname VARBINARY(512) NOT NULL, topic VARBINARY(512) NOT NULL,
      seen_at BIGINT NOT NULL, departed_at BIGINT, release_at BIGINT, PRIMARY KEY (instance, appname, topic),
      KEY by_topic (topic), KEY by_age (seen_at), KEY by_release (release_at)`,
    ),
    // Its rows matter only for the seconds in which a client stops.
    "DROP TABLE IF EXISTS xxl_departures",
  ],
};
