# Dibs on Render, as one service with one disk. See docs/operating/hosts.md.
services:
  - type: web
    name: dibs
    runtime: docker
    # The smallest that can have a disk.
    plan: starter
    healthCheckPath: /healthz
    # Otherwise each commit to the repository would restart the bot, perhaps in the middle of a drop.
    autoDeployTrigger: "off"
    # Render refuses maxShutdownDelaySeconds beside a disk, so Dibs gets 30 s to stop.
    disk:
      name: dibs-data
      mountPath: /var/data
      sizeGB: 1
    envVars:
      # Render asks for these two.
      - key: TELEGRAM_BOT_TOKEN
        sync: false
      - key: DIBS_OWNER
        sync: false
      - key: DIBS_DATA_DIR
        value: /var/data
      - key: PUBLIC_URL
        fromService:
          type: web
          name: dibs
          envVarKey: RENDER_EXTERNAL_URL
