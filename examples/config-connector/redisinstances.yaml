apiVersion: crdsmith/v1
kind: Rules
crd: redisinstances.redis.cnrm.cloud.google.com
fields:
- mirror: {path: spec.maintenanceSchedule, of: status.maintenanceSchedule}
