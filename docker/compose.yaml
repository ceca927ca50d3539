# LOWDIM_TOKEN=... docker compose -f docker/compose.yaml up
name: lowdim

services:
  lowdim:
    image: lowdim
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      LOWDIM_TOKEN: ${LOWDIM_TOKEN:?make one with openssl rand -hex 32}
      LOWDIM_METRICS_LISTEN: 0.0.0.0:9464
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    volumes:
      - models:/var/lib/lowdim
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  models:
