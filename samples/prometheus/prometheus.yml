# Scrapes `watchrun dashboard` on this machine. From this folder:
#
#   (umask 077; openssl rand -hex 24 > token)
#   WATCHRUN_DASHBOARD_TOKEN=$(cat token) watchrun dashboard --port 7878 --no-open &
#   prometheus --config.file=prometheus.yml

global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: watchrun
    authorization:
      credentials_file: token
    static_configs:
      - targets: ["127.0.0.1:7878"]
