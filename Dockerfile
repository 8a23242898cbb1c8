FROM python:3.13-slim

# Branch mode, three-way merges and `simplify` use git.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir /source && rm -rf /source \
    && useradd --uid 1000 --create-home excise \
    && install -d -m 0700 -o excise /data /repository

USER excise
ENV EXCISE_HOME=/data
EXPOSE 8000
ENTRYPOINT ["excise"]
CMD ["serve", "--host", "0.0.0.0"]
