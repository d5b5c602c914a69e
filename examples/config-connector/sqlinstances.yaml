apiVersion: crdsmith/v1
kind: Rules
crd: sqlinstances.sql.cnrm.cloud.google.com
fields:
- default: {path: spec.databaseVersion, value: MYSQL_5_6}
- ignore:
    path: spec.settings.authorizedGaeApplications
    schema: {type: array, items: {type: string}}
- ignore: {path: spec.settings.crashSafeReplication, schema: {type: boolean}}
- ignore: {path: spec.settings.replicationType, schema: {type: string}}
