from common import recorder


def handler(event, _):
    recorder.record(event["metric"], 1, user="ada")
