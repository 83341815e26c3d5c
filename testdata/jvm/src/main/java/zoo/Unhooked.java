package zoo;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import org.apache.http.HttpHost;
import org.apache.http.conn.socket.PlainConnectionSocketFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;

/** Opens connections to a port of its own that no hook covers, and given an argument, sends something on each. */
public class Unhooked {
    public static void main(String[] args) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 10, loopback);
                Connection redis = new Connection(loopback.getHostAddress(), server.getLocalPort());
                Socket own = new Socket(loopback, server.getLocalPort());
                Socket librarys = PlainConnectionSocketFactory.INSTANCE.connectSocket(
                        0,
                        null,
                        new HttpHost(loopback),
                        (InetSocketAddress) server.getLocalSocketAddress(),
                        null,
                        null)) {
            redis.connect();
            if (args.length > 0) {
                redis.sendCommand(Protocol.Command.SET, "session", "ada");
                own.getOutputStream().write(args[0].getBytes(StandardCharsets.UTF_8));
                librarys.getOutputStream().write(args[0].getBytes(StandardCharsets.UTF_8));
            }
        }
    }
}
