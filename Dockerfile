FROM python:3.12-slim

# LightGBM needs the OpenMP runtime. There is no Java here: a container uses MATCHFLOW_KAFKA.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir /src \
    && useradd --uid 10001 --create-home matchflow \
    && install --directory --owner matchflow --mode 700 /data

USER 10001
ENV MATCHFLOW_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8765
ENTRYPOINT ["matchflow"]
CMD ["--help"]
