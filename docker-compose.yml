# fleetgate against the simulator, for one machine. docs/deploying.md has the steps.
name: fleetgate

x-fleetgate: &fleetgate
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database: &database
  FLEETGATE_DATABASE_URL: postgres://fleetgate:fleetgate@postgres:5432/fleetgate?sslmode=disable

services:
  postgres:
    image: postgres:17
    # Its port is not published, so only these services can use the password.
    environment:
      POSTGRES_USER: fleetgate
      POSTGRES_PASSWORD: fleetgate
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: the server that runs during the first start has only a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, fleetgate]
      interval: 2s
      retries: 30

  migrate:
    <<: *fleetgate
    command: [migrate]
    environment: *database
    depends_on:
      postgres: {condition: service_healthy}

  sim:
    <<: *fleetgate
    command: [sim, "--listen=0.0.0.0:8090"]

  fleetgate:
    <<: *fleetgate
    command:
      - serve
      - --http-listen=0.0.0.0:8080
      - --grpc-listen=0.0.0.0:9090
      - --metrics-listen=0.0.0.0:9464
      - --token-file=/etc/fleetgate/tokens.yaml
      - --webhook-key-file=/etc/fleetgate/webhook.key
      - --admin=group:platform
    environment:
      <<: *database
      OTEL_EXPORTER_OTLP_ENDPOINT: ${TRACES_URL:-}
    volumes:
      # deploy/compose/new-token makes it.
      - type: bind
        source: ./.fleetgate/compose
        target: /etc/fleetgate
        read_only: true
        bind: {create_host_path: false}
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      sim: {condition: service_started}

  jaeger:
    profiles: [observe]
    image: jaegertracing/all-in-one:1.62.0
    environment:
      COLLECTOR_OTLP_HTTP_HOST_PORT: 0.0.0.0:4318
    ports: ["127.0.0.1:16686:16686"]

  prometheus:
    profiles: [observe]
    image: prom/prometheus:v3.5.0
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9091:9090"]

  grafana:
    profiles: [observe]
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
    volumes:
      - ./deploy/compose/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/fleetgate.yaml:ro
      - ./deploy/compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/fleetgate.yaml:ro
      - ./deploy/grafana:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
