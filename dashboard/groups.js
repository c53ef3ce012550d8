// The pages of a Cluster and of a Fleet.

import { windowCard } from "./calendar.js";
import { forecastCard } from "./forecast.js";
import { clusterKey, grids } from "./grid.js";
import { conditionsCard, objectPage } from "./object.js";
import * as ui from "./parts.js";
import { stages } from "./stages.js";
import { unsorted } from "./store.js";

export function clusterPage(cluster) {
  const releases = unsorted("Release").filter((release) => clusterKey(release) === cluster.key);
  const facts = ui.facts([
    ["Kubernetes", cluster.status?.kubernetesVersion],
    ["Connection", cluster.spec?.connectionMode],
    ["Releases", releases.length],
  ]);
  return objectPage(
    cluster,
    facts,
    [grids(releases)],
    [windowCard(cluster), conditionsCard(cluster)],
  );
}

export function oneFleetPage(fleet) {
  const { name, namespace } = fleet.metadata;
  const { releases, healthy, syncing, pending, failed, skipped } = fleet.status ?? {};
  const members = unsorted("Release").filter(
    (release) => release.fleet === name && release.metadata.namespace === namespace,
  );
  const facts = ui.facts([
    ["Releases", releases],
    ["Healthy", healthy],
    ["Syncing", syncing],
    ["Pending", pending],
    ["Failed", failed],
    ["Skipped", skipped],
  ]);
  const progress = stages(fleet.status?.stages);
  return [
    objectPage(
      fleet,
      facts,
      [progress && ui.card("Stages", null, progress)],
      [conditionsCard(fleet)],
    ),
    members.some(({ summary }) => summary.state !== "ready") && forecastCard(fleet),
    grids(members),
  ];
}
