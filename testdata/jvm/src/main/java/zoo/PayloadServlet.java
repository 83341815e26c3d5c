package zoo;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import javax.servlet.AsyncContext;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

/** Answers in each of the ways that a servlet can. */
final class PayloadServlet extends HttpServlet {
    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
        switch (request.getServletPath() + request.getPathInfo()) {
            case "/echo":
                byte[] body = Site.read(request.getInputStream()).getBytes(StandardCharsets.UTF_8);
                response.setContentType("text/plain");
                response.addHeader("Set-Cookie", "a=1; HttpOnly");
                response.addHeader("Set-Cookie", "b=2; Secure");
                response.getOutputStream().write(body);
                break;
            case "/moved":
                response.setStatus(307);
                response.setHeader("Location", "/echo?" + request.getQueryString());
                response.getWriter().print("the page has moved, as this body says");
                break;
            case "/writer":
                response.setContentType("text/plain;charset=UTF-16LE");
                PrintWriter writer = response.getWriter();
                writer.print(String.join("", Collections.nCopies(1000, "K\u00f6ln ")));
                "\ud83d\ude00END".chars().forEach(writer::write);
                response.setHeader("X-Late", "after the body");
                break;
            case "/reset":
                response.getOutputStream().print("taken back");
                response.reset();
                response.getOutputStream().print("kept");
                break;
            case "/redirect":
                response.sendRedirect("/home");
                response.getWriter().print("never sent");
                break;
            case "/form":
                response.getWriter().print(request.getParameter("town"));
                break;
            case "/async":
                AsyncContext context = request.startAsync();
                new Thread(() -> answerLater(context)).start();
                break;
            case "/refuse":
                response.sendError(409, "sold out");
                break;
            case "/committed":
                response.setStatus(202);
                response.flushBuffer();
                throw new IllegalStateException("too late for an error page");
            case "/error-page":
                response.setStatus(503);
                response.getWriter().print("sorry");
                break;
            default:
                response.getWriter().print("half an answer");
                throw new UnsupportedOperationException("no such page");
        }
    }

    private static void answerLater(AsyncContext context) {
        try {
            OutputStream out = context.getResponse().getOutputStream();
            out.write("from another thread".getBytes(StandardCharsets.UTF_8));
            context.complete();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
