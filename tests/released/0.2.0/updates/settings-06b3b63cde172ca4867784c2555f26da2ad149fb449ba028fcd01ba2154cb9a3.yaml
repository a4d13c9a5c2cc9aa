name: North bed
interval: 600
scan: {leaf_size: 0.4}
threads: 2
delegate: cpu
daylight: 07:00-17:30
hot: 120
alerts: {confirm: 4}
collect: true
collect_mb: 50
language: sw
