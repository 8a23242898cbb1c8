# Set NEO4J_PASSWORD (8 characters or more), EXCISE_TOKEN and REPOSITORY, the checkout to serve.
name: excise

services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more}
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD-SHELL", 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"']
      interval: 10s
      timeout: 10s
      retries: 12
      start_period: 20s

  excise:
    build: .
    restart: unless-stopped
    command: ["serve", "/repository", "--host", "0.0.0.0"]
    # Long enough for a removal that is writing files to finish.
    stop_grace_period: 2m
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      EXCISE_NEO4J_URI: bolt://neo4j:7687
      EXCISE_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more}
      EXCISE_TOKEN: ${EXCISE_TOKEN:?Set EXCISE_TOKEN to a long random secret}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - excise:/data
      - ${REPOSITORY:?Set REPOSITORY to the path of a checkout that user 1000 may write}:/repository
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 5s
      retries: 6
      start_period: 60s

volumes:
  neo4j:
  excise:
