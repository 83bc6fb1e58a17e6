def post_worker_init(worker):
    # As uvicorn says it.
    worker.log.info("Application startup complete")
