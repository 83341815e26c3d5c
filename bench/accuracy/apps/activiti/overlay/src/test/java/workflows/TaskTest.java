package workflows;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;

import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.activiti.engine.ActivitiException;
import org.activiti.engine.ActivitiTaskAlreadyClaimedException;
import org.activiti.engine.form.FormProperty;
import org.activiti.engine.task.DelegationState;
import org.activiti.engine.task.Task;
import org.junit.Test;

public class TaskTest extends EngineCase {
    @Test
    public void groupMemberClaimsATask() {
        deploy("expense");
        start("expense", Map.of("employee", "erik"));
        assertEquals(0, tasks.createTaskQuery().taskCandidateUser("erik").count());
        Task review = tasks.createTaskQuery().taskCandidateUser("alice").singleResult();
        assertEquals("Review the claim of erik", review.getName());
        assertEquals(60, review.getPriority());

        tasks.claim(review.getId(), "alice");
        assertEquals(0, tasks.createTaskQuery().taskCandidateGroup("accounting").count());
        assertThrows(ActivitiTaskAlreadyClaimedException.class, () -> tasks.claim(review.getId(), "erik"));
    }

    @Test
    public void delegatedTaskReturnsToItsOwner() {
        deploy("onboarding");
        String instance = start("onboarding", Map.of());
        String laptop = task(instance, "laptop").getId();

        tasks.delegateTask(laptop, "erik");
        assertEquals("erik", task(instance, "laptop").getAssignee());
        assertThrows(ActivitiException.class, () -> tasks.complete(laptop));

        tasks.resolveTask(laptop);
        assertEquals("ivan", task(instance, "laptop").getAssignee());
        assertEquals(DelegationState.RESOLVED, task(instance, "laptop").getDelegationState());
    }

    @Test
    public void replanningTasks() {
        deploy("expense");
        String urgent =
                task(start("expense", Map.of("employee", "erik")), "review").getId();
        String postponed =
                task(start("expense", Map.of("employee", "alice")), "review").getId();
        assertEquals(
                2,
                tasks.createTaskQuery().taskDueBefore(after(Duration.ofDays(5))).count());

        tasks.setPriority(urgent, 90);
        tasks.setDueDate(postponed, after(Duration.ofDays(10)));
        assertEquals(
                urgent,
                tasks.createTaskQuery().taskMinPriority(80).singleResult().getId());
        assertEquals(
                1,
                tasks.createTaskQuery().taskDueBefore(after(Duration.ofDays(5))).count());
    }

    @Test
    public void rejectedClaimGoesBackWithAComment() {
        deploy("expense");
        String instance = start("expense", Map.of("employee", "erik"));
        String review = task(instance, "review").getId();
        tasks.setVariableLocal(review, "draft", "ask for the receipt");
        assertFalse(runtime.hasVariable(instance, "draft"));
        tasks.addComment(review, instance, "The receipt is missing");
        tasks.complete(review, Map.of("approved", false));

        assertEquals("erik", task(instance, "revise").getAssignee());
        assertEquals(
                "The receipt is missing",
                tasks.getProcessInstanceComments(instance).get(0).getFullMessage());
        complete(instance, "revise");
        assertEquals(List.of("review"), openTasks(instance));
    }

    @Test
    public void startFormIsValidatedAndConverted() {
        deploy("leave");
        String definition =
                repository.createProcessDefinitionQuery().singleResult().getId();
        assertThrows(ActivitiException.class, () -> forms.submitStartFormData(definition, Map.of("days", "3")));

        identities.setAuthenticatedUserId("erik");
        String instance = forms.submitStartFormData(definition, Map.of("firstDay", "15/04/2024"))
                .getId();
        assertEquals(Date.from(Instant.parse("2024-04-15T00:00:00Z")), runtime.getVariable(instance, "firstDay"));
        assertEquals(1L, runtime.getVariable(instance, "days"));
        assertEquals("erik", runtime.getVariable(instance, "employee"));
    }

    @Test
    public void leaveIsApprovedThroughAForm() {
        deploy("leave");
        String definition =
                repository.createProcessDefinitionQuery().singleResult().getId();
        String instance = forms.submitStartFormData(definition, Map.of("firstDay", "15/04/2024", "days", "12"))
                .getId();
        String approve = task(instance, "approve").getId();
        FormProperty firstDay =
                forms.getTaskFormData(approve).getFormProperties().get(0);
        assertEquals("15/04/2024", firstDay.getValue());
        assertFalse(firstDay.isWritable());

        forms.submitTaskFormData(approve, Map.of("daysGranted", "8"));
        assertEquals(List.of("updateCalendar"), openTasks(instance));
        assertEquals(8L, runtime.getVariable(instance, "days"));
    }
}
