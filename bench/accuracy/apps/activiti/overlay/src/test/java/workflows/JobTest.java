package workflows;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.activiti.engine.runtime.Job;
import org.activiti.engine.runtime.JobQuery;
import org.junit.Test;

public class JobTest extends EngineCase {
    @Test
    public void trialEndsAfterTwoWeeks() {
        deploy("trial");
        String instance = start("trial", Map.of());
        assertEquals(after(Duration.ofDays(14)), jobsOf(instance).singleResult().getDuedate());

        runJobsAt(Duration.ofDays(13));
        assertEquals(List.of(), openTasks(instance));
        runJobsAt(Duration.ofDays(14));
        assertEquals(List.of("offerPlan"), openTasks(instance));
    }

    @Test
    public void unansweredIncidentIsEscalated() {
        deploy("incident");
        String answered = start("incident", Map.of("responseTime", "PT1H30M"));
        String unanswered = start("incident", Map.of("responseTime", "PT1H30M"));
        complete(answered, "respond");
        assertEquals(0, jobsOf(answered).count());

        runJobsAt(Duration.ofMinutes(80));
        assertEquals(List.of("respond"), openTasks(unanswered));
        runJobsAt(Duration.ofMinutes(95));
        assertEquals("maria", task(unanswered, "escalate").getAssignee());
    }

    @Test
    public void timesheetRemindersRepeat() {
        deploy("timesheet");
        String instance = start("timesheet", Map.of());

        runJobsAt(Duration.ofHours(25));
        assertEquals(List.of("fillIn", "remind"), openTasks(instance));
        runJobsAt(Duration.ofHours(49));
        assertEquals(List.of("fillIn", "remind", "remind"), openTasks(instance));
        assertEquals(1, jobsOf(instance).count());

        complete(instance, "fillIn");
        assertEquals(0, jobsOf(instance).count());
    }

    @Test
    public void scheduledProcessStartsByItself() {
        deploy("stocktake");

        runJobsAt(Duration.ofDays(8));
        assertEquals(
                1,
                runtime.createProcessInstanceQuery()
                        .processDefinitionKey("stocktake")
                        .count());
        runJobsAt(Duration.ofDays(15));
        assertEquals(
                2,
                runtime.createProcessInstanceQuery()
                        .processDefinitionKey("stocktake")
                        .count());
        assertEquals(0, management.createJobQuery().count());
    }

    @Test
    public void failedJobIsRetried() {
        deploy("subscription");
        String instance = start("subscription", Map.of("cardStatus", "UNKNOWN"));
        String job = jobsOf(instance).singleResult().getId();

        assertThrows(RuntimeException.class, () -> management.executeJob(job));
        Job failed = jobsOf(instance).withException().singleResult();
        assertEquals(2, failed.getRetries());
        assertEquals("the provider did not answer", failed.getExceptionMessage());

        runtime.setVariable(instance, "cardStatus", "VALID");
        runJobsAt(Duration.ofHours(1));
        assertEquals(List.of("sendReceipt"), openTasks(instance));
    }

    private static JobQuery jobsOf(String instance) {
        return management.createJobQuery().processInstanceId(instance);
    }

    /** Moves the clock, and runs the jobs that are then due. */
    private static void runJobsAt(Duration sinceStart) {
        setClock(sinceStart);
        for (Job job : management.createJobQuery().executable().list()) {
            management.executeJob(job.getId());
        }
    }
}
