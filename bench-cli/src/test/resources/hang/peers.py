"""Clients and servers that hang, or only seem to. Usage: peers.py ROLE HOST PORT [ARGUMENT...]

A server listens on any free port of HOST, and prints it. PORT is where a client or proxy connects.
"""
import ctypes
import os
import resource
import select
import signal
import socket
import ssl
import sys
import threading
import time

role, host, port, *arguments = sys.argv[1:]
BLOCK = bytes(1 << 16)


def new_socket():
    made = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    if "auto" not in arguments:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, len(BLOCK))
        made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, len(BLOCK))
    return made


def connect():
    made = new_socket()
    made.connect((host, int(port)))
    if "tls" in arguments:
        context = ssl.create_default_context(cafile="certificate.pem")
        made = context.wrap_socket(made, server_hostname="localhost")
    return made


def accepted():
    listener = new_socket()
    listener.bind((host, 0))
    listener.listen(4096)
    print("port", listener.getsockname()[1], flush=True)
    while True:
        yield listener.accept()[0]


def background(task, *values):
    threading.Thread(target=task, args=values, daemon=True).start()


def copy(source, target):
    while data := source.recv(len(BLOCK)):
        target.sendall(data)


def write_for_ever(peer):
    while True:
        peer.sendall(BLOCK)


def echo():
    for peer in accepted():
        if "tls" in arguments:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain("certificate.pem", "key.pem")
            peer = context.wrap_socket(peer, server_side=True)
        background(copy, peer, peer)


def deaf():
    """Accepts connections and never reads."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    list(accepted())


def write_only():
    """Accepts connections, writes to them and never reads."""
    for peer in accepted():
        background(write_for_ever, peer)


def proxy():
    for front in accepted():
        back = connect()
        background(copy, front, back)
        background(copy, back, front)


def flood():
    """Writes and never reads. With a timeout, Python waits in poll."""
    peer = connect()
    peer.settimeout(600 if "poll" in arguments else None)
    while "select" in arguments:
        select.select([], [peer], [])
        peer.send(BLOCK, socket.MSG_DONTWAIT)
    write_for_ever(peer)


def exit_main_thread():
    background(flood)
    ctypes.CDLL(None).pthread_exit(None)


def embed_jvm():
    """Creates a JVM from the given libjvm.so, and then restores a fatal SIGQUIT handler."""
    jni_version_10 = 0x000A0000
    init_args = (ctypes.c_int * 6)(jni_version_10)
    vm, env = ctypes.c_void_p(), ctypes.c_void_p()
    library = ctypes.CDLL(arguments[0])
    assert library.JNI_CreateJavaVM(ctypes.byref(vm), ctypes.byref(env), init_args) == 0
    signal.signal(signal.SIGQUIT, lambda *_: os._exit(1))
    flood()


def upload():
    """Writes 32 MiB. With "late_reader", a thread starts to read after 8 s."""
    peer = connect()

    def read_after_delay():
        time.sleep(8)
        while peer.recv(len(BLOCK)):
            pass

    if "late_reader" in arguments:
        background(read_after_delay)
    print("connected", flush=True)
    peer.sendall(bytes(32 << 20))
    print("uploaded", flush=True)


def slow():
    """Empties its receive buffer ten times a second, so that each queue refills to the same level."""
    peer = connect()
    background(write_for_ever, peer)
    while peer.recv(1 << 20):
        time.sleep(0.1)


def nap():
    """Writes what fits, and sleeps."""
    peer = connect()
    while select.select([], [peer], [], 0.3)[1]:
        peer.send(BLOCK, socket.MSG_DONTWAIT)
    print("asleep", flush=True)
    time.sleep(600)


def ask():
    peer = connect()
    peer.sendall(b"hello")
    peer.recv(1)


def trickle():
    peer = connect()
    print("connected", flush=True)
    while True:
        peer.sendall(b".")
        time.sleep(0.05)


def crowd():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    peers = [connect() for _ in range(int(arguments[0]))]
    print("connected", len(peers), flush=True)
    time.sleep(600)


def sound():
    """Reads while it writes, until so many bytes have come back."""
    peer, total = connect(), int(arguments[0])
    background(lambda: [peer.sendall(BLOCK) for _ in range(total // len(BLOCK))])
    received = 0
    while received < total:
        received += len(peer.recv(len(BLOCK)))
    print("received", received)


def pipeline():
    """Sends Redis so many commands, or commands for ever, before it reads a reply."""
    peer, count = connect(), int(arguments[0])
    text = b"$1000\r\n" + b"x" * 1000 + b"\r\n"
    for _ in range(count) if count else iter(int, 1):
        peer.sendall(b"*2\r\n$4\r\nECHO\r\n" + text)
        if not count:
            time.sleep(0.001)
    print("replies", peer.makefile("rb").read(count * len(text)).count(text))


if "renamed" in arguments:
    with open(f"/proc/{os.getpid()}/comm", "w") as name:
        name.write("a\x1b[2J\nb")
globals()[role]()
