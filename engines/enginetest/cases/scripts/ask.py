from mayfly._host import HostError, ask

request = bytes(range(256)) * 8000
same = ask("twice", request) == request * 2
try:
    ask("other")
except HostError as error:
    refusal = str(error)
same, refusal
