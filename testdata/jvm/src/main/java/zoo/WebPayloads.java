package zoo;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Collections;
import java.util.logging.LogManager;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSink;
import org.apache.catalina.Context;
import org.apache.catalina.startup.ExpandWar;
import org.apache.catalina.startup.Tomcat;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.classic.BasicHttpClientResponseHandler;
import org.apache.hc.core5.http.io.entity.HttpEntities;
import org.apache.http.HttpRequestInterceptor;
import org.apache.http.client.methods.HttpEntityEnclosingRequestBase;
import org.apache.http.entity.InputStreamEntity;
import org.apache.http.impl.client.BasicResponseHandler;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.tomcat.util.descriptor.web.ErrorPage;

/** Streams long bodies through every blocking client to PayloadServlet. Each client adds X-Tenant as late as it can. */
public class WebPayloads {
    /** Counts the calls of the methods that the program overrides, to which recording must add none. */
    private static int overriddenCalls;

    static String urlConnection(String url, byte[] body, boolean streams) throws IOException {
        HttpURLConnection connection = open(url);
        connection.setRequestProperty("X-Tenant", "north");
        connection.setDoOutput(true);
        if (streams) {
            connection.setChunkedStreamingMode(1000);
        }
        try (OutputStream out = connection.getOutputStream()) {
            out.write(body[0]);
            out.write(body, 1, body.length - 1);
        }
        try (InputStream in = connection.getInputStream()) {
            return Site.read(in);
        }
    }

    static String apache4(String url, byte[] body) throws IOException {
        HttpRequestInterceptor tenant = (request, context) -> request.addHeader("X-Tenant", "north");
        try (CloseableHttpClient client =
                HttpClients.custom().addInterceptorLast(tenant).build()) {
            HttpEntityEnclosingRequestBase post = new HttpEntityEnclosingRequestBase() {
                @Override
                public String getMethod() {
                    overriddenCalls++;
                    return "POST";
                }
            };
            post.setURI(URI.create(url));
            post.setEntity(new InputStreamEntity(new ByteArrayInputStream(body)));
            return client.execute(post, new BasicResponseHandler());
        }
    }

    static String apache5(String url, byte[] body) throws IOException {
        try (org.apache.hc.client5.http.impl.classic.CloseableHttpClient client =
                org.apache.hc.client5.http.impl.classic.HttpClients.custom()
                        .addRequestInterceptorLast((request, entity, context) -> request.addHeader("X-Tenant", "north"))
                        .build()) {
            HttpPost post = new HttpPost(url) {
                @Override
                public String getMethod() {
                    overriddenCalls++;
                    return super.getMethod();
                }
            };
            post.setEntity(HttpEntities.create(out -> out.write(body), null));
            return client.execute(post, new BasicHttpClientResponseHandler());
        }
    }

    static String okhttp(String url, byte[] body) throws IOException {
        OkHttpClient client = new OkHttpClient.Builder()
                .addInterceptor(chain -> {
                    Response response = chain.proceed(chain.request()
                            .newBuilder()
                            .header("X-Tenant", "north")
                            .build());
                    // A logging interceptor reads ahead in this way.
                    response.peekBody(3000);
                    return response;
                })
                .build();
        RequestBody streamed = new RequestBody() {
            @Override
            public MediaType contentType() {
                return MediaType.get("text/plain");
            }

            @Override
            public void writeTo(BufferedSink sink) throws IOException {
                sink.write(body);
            }
        };
        try (Response response = client.newCall(
                        new Request.Builder().url(url).post(streamed).build())
                .execute()) {
            return response.body().string();
        }
    }

    static void echo(String base, int lines) throws IOException {
        String text = String.join("", Collections.nCopies(lines, "some line\n")) + "END";
        byte[] body = text.getBytes(StandardCharsets.UTF_8);
        String url = base + "/echo?lines=" + lines;
        System.out.println(urlConnection(url, body, false).equals(text)
                && urlConnection(url, body, true).equals(text));
        System.out.println(apache4(url, body).equals(text)
                && apache5(url, body).equals(text)
                && okhttp(url, body).equals(text));
        System.out.println(okhttp(base + "/moved?lines=" + lines, body).equals(text));
    }

    static int get(String url) throws IOException {
        HttpURLConnection connection = open(url);
        connection.setInstanceFollowRedirects(false);
        connection.addRequestProperty("X-Twice", "first");
        connection.addRequestProperty("X-Twice", "second");
        int status = connection.getResponseCode();
        try (InputStream in = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
            Site.read(in);
        } catch (IOException e) {
            System.out.println("broken off");
        }
        return status;
    }

    private static HttpURLConnection open(String url) throws IOException {
        return (HttpURLConnection) URI.create(url).toURL().openConnection();
    }

    public static void main(String[] args) throws Exception {
        LogManager.getLogManager().reset();
        File folder = Files.createTempDirectory("zoo").toFile();
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder.getPath());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "all", new PayloadServlet()).setAsyncSupported(true);
        context.addServletMappingDecoded("/*", "all");
        ErrorPage page = new ErrorPage();
        page.setExceptionType(UnsupportedOperationException.class.getName());
        page.setLocation("/error-page");
        context.addErrorPage(page);
        tomcat.start();
        try {
            String base = "http://127.0.0.1:" + tomcat.getConnector().getLocalPort();
            echo(base, 500);
            echo(base, 10000);
            System.out.println(overriddenCalls);
            System.out.println(urlConnection(base + "/form", "town=Lyon".getBytes(StandardCharsets.UTF_8), false));
            for (String path : "/writer /reset /redirect /async /refuse /committed /throws".split(" ")) {
                System.out.println(path + " " + get(base + path));
            }
        } finally {
            tomcat.stop();
            tomcat.destroy();
            ExpandWar.delete(folder);
        }
    }
}
